"""SmolLM3's chat template, without the date and with thinking off."""

_SYSTEM_PROMPT = "You are a helpful assistant."
_OVERRIDE = "/system_override"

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


def undated(template: str) -> str:
    """Return SMOLLM3_TEMPLATE in place of SmolLM3's own template, and any other as it is."""
    return SMOLLM3_TEMPLATE if _OVERRIDE in template else template
