# llama-cpp-python also builds llama.cpp's helper library, which it never loads and which doubles the wait.
set(LLAMA_BUILD_COMMON OFF)

# The arithmetic is all in ggml, which stays fully optimised. The rest only lays out the work.
if(NOT MSVC)
  cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
endif()
