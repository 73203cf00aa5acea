"""SmolLM3's chat template, without the date and with thinking off."""

from pathlib import Path

_SYSTEM_PROMPT = "You are a helpful assistant."
_OVERRIDE = "/system_override"
_MAX_GGUF_METADATA_BYTES = 2**24

SMOLLM3_SYSTEM_MESSAGE = f"{_SYSTEM_PROMPT} /no_think {_OVERRIDE}"
"""With this system message, SmolLM3's own template gives the same prompt as SMOLLM3_TEMPLATE."""

# SmolLM3's own template adds today's date, so that a seed would give another book tomorrow, and thinks aloud.
SMOLLM3_TEMPLATE = (
    f"<|im_start|>system\n{_SYSTEM_PROMPT}<|im_end|>\n"
    "{% for message in messages %}<|im_start|>{{ message.role + '\n' }}"
    "{% if message.role == 'assistant' %}<think>\n\n</think>\n{% endif %}"
    "{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n<think>\n\n</think>\n' }}{% endif %}"
)


def has_dated_template(gguf_file: Path) -> bool:
    """Return whether a GGUF file holds SmolLM3's own template. Parsing its metadata would take seconds."""
    with gguf_file.open("rb") as file:
        return _OVERRIDE.encode() in file.read(_MAX_GGUF_METADATA_BYTES)


def undated(template: str) -> str:
    """Return SMOLLM3_TEMPLATE in place of SmolLM3's own template, and any other as it is."""
    return SMOLLM3_TEMPLATE if _OVERRIDE in template else template
