"""Real architectures with tiny random weights, for tests of logic."""

import torch
from transformers import (
    AutoTokenizer,
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    LlamaConfig,
    LlamaForCausalLM,
)

from tests.helpers import SMOL


def chat_model(folder, seed=0, **config):
    torch.manual_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "vocab_size": len(tokenizer), "initializer_range": 0.5}
    model = LlamaForCausalLM(LlamaConfig(**sizes, eos_token_id=tokenizer.eos_token_id, **config))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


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
