"""BERT on the demo's occurrences of the 1990s: in batches of like length, against one sentence at a time."""

from pathlib import Path

import numpy as np
import torch
from timing import demo_corpus, report, timed

from compound_drift.base.settings import Slice
from compound_drift.study.approaches.transformers.encoders import Checkpoint, load
from compound_drift.study.approaches.transformers.encoding import CPU_BATCH, PAIRS, Use, encode
from compound_drift.study.approaches.transformers.sample import sampled_uses


def one_at_a_time(encoder, uses):
    """modif-cont at every layer."""
    cosines = []
    for use in uses:
        inputs = encoder.tokenizer(list(use.words), is_split_into_words=True, return_tensors="pt")
        with torch.inference_mode():
            states = torch.cat(encoder.model(**inputs, output_hidden_states=True).hidden_states)
        modifier = states[:, [word == use.at for word in inputs.word_ids()]].mean(1)
        context = states[:, [word not in (None, use.at, use.at + 1) for word in inputs.word_ids()]].mean(1)
        cosines.append(torch.cosine_similarity(modifier, context).numpy())
    return np.array(cosines)


if __name__ == "__main__":
    torch.set_num_threads(1)
    rows = sampled_uses(demo_corpus(), Slice(1990, 1999), 2)
    uses = [Use(row.slice, tuple(row.words), row.at) for row in rows.itertuples()]
    encoder = load(Checkpoint.named("BERT", None, Path.cwd()))
    one_at_a_time(encoder, uses[:2])  # brings the weights into memory
    baseline, expected = timed(lambda: one_at_a_time(encoder, uses))
    ours, found = timed(lambda: encode(encoder, uses, 256, CPU_BATCH))
    difference = np.nanmax(np.abs(found.cosines[:, :, PAIRS.index("modif-cont")] - expected))
    report("encoding", baseline, ours, 1.4)
    print(
        f"  {len(uses)} occurrences, {len(uses) / ours:.1f} a second; largest difference in a cosine {difference:.0e}"
    )
    assert difference < 1e-4
