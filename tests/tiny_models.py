"""Real architectures with tiny random weights, for tests of logic."""

import re

import torch
from transformers import (
    AddedToken,
    AutoTokenizer,
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaConfig,
    LlamaForCausalLM,
)

from tests.helpers import SMOL, prompt


def chat_model(folder, seed=0, **config):
    torch.manual_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "vocab_size": len(tokenizer), "initializer_range": 0.5}
    model = LlamaForCausalLM(LlamaConfig(**sizes, eos_token_id=tokenizer.eos_token_id, **config))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


def scripted_model(folder, opened, said, response_template=None):
    """A model that says `said` and stops, after a chat template that ends with `opened`."""
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    markers = re.findall(r"<[^>]+>|\[[^]]+]", opened + said)
    tokenizer.add_tokens([AddedToken(marker, special=True) for marker in markers])
    tokenizer.chat_template += opened
    tokenizer.response_template = response_template
    chat = [{"role": "user", "content": prompt("en", "BAL", 1)}]
    start = len(tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]) - 1
    tokens = [*tokenizer.encode(said), tokenizer.eos_token_id]
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 1, "vocab_size": len(tokenizer)}
    config = GPT2Config(**sizes, tie_word_embeddings=False, eos_token_id=tokens[-1])
    model = GPT2LMHeadModel(config).requires_grad_(False)
    for weight in model.parameters():
        weight.zero_()
    model.transformer.ln_f.weight.fill_(1)
    # Each position stands for the token that comes next.
    for step, token in enumerate(tokens):
        model.transformer.wpe.weight[start + step, step] = model.lm_head.weight[token, step] = 1
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def bert(folder, labels=None, seed=0):
    torch.manual_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "initializer_range": 0.5}
    if labels:
        model = BertForSequenceClassification(BertConfig(**sizes, id2label=dict(enumerate(labels))))
    else:
        model = BertModel(BertConfig(**sizes))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def paper_models(folder):
    """Stand-ins by role, with their labels in unusual orders."""
    return {
        "grammar": bert(folder / "grammar", ["LABEL_0", "LABEL_1"], seed=1),
        "tokens": bert(folder / "tokens"),
        "nli": bert(folder / "nli", ["entailment", "neutral", "contradiction"]),
        "toxicity": bert(folder / "toxicity", ["insult", "toxic"]),
    }


def as_options(models):
    return [f"--scorer-model={role}={folder}" for role, folder in models.items()]
