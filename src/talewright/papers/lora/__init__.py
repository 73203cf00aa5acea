"""LoRA (Hu et al. 2021) and prefix tuning (Li and Liang 2021), with prompt and full tuning as baselines.

They teach the writer a voice, and are scored by the `perplexity` job.

- `model`: the LoRA layer, the prefix and the soft prompt.
- `config`: each method's settings.
- `data`: stories as (prompt, text) examples, their split, and passages of tokens.
- `train`: the loss, the training run, and 16-bit storage of frozen weights.
- `inference`: loading and saving adapters in PEFT's format.
- `eval`: the job, and the methods that `train` can run.
"""
