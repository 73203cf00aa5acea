# llama-cpp-python also builds llama.cpp's helper library, which it never loads and which doubles the wait.
set(LLAMA_BUILD_COMMON OFF)
