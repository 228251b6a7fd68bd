"""Records what Transformers makes of a text, for the converted models to be checked against.

It needs `pip install torch transformers`, and is run again only to add a model.
"""

import json
import sys
from pathlib import Path

FIXTURE = Path(__file__).with_name("fixtures") / "logits.json"
TEXT = (
    "Dear Zoë, the ferry to Ålesund leaves at 07:45 on 3 March. "
    "A ticket costs €18.50, and bikes go free."
)
KEPT = 5


def record(repository):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    messages = [{"role": "user", "content": TEXT}]
    tokenizer = AutoTokenizer.from_pretrained(repository)
    tokens = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    model = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32)
    with torch.no_grad():
        best = model(torch.tensor([tokens])).logits[0, -32:].topk(KEPT)
    logits = [[round(each, 2) for each in row] for row in best.values.tolist()]
    return {"messages": messages, "tokens": tokens, "best": best.indices.tolist(), "logits": logits}


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(record(name))}" for name in sys.argv[1:])
    FIXTURE.write_text("{" + ",\n".join(lines) + "}\n", encoding="utf-8")
