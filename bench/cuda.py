"""Times blocked float64 PyTorch on the job that cuda.mjs wrote to a folder, transfers included.

Usage: python cuda.py FOLDER COLUMNS CENTERS WIDTH LAMBDA REPEATS. Prints {peer: {fit, predict, rmse}} as JSON.
'cdist' is the plain way to write the basis. 'tuned' gets it from one matrix product and an exp in place.
"""
import json
import sys
import time

import numpy as np
import torch

folder = sys.argv[1]
columns, count, width, penalty, repeats = (kind(v) for kind, v in zip((int, int, float, float, int), sys.argv[2:]))
x, y, truth = (np.fromfile(f"{folder}/{name}") for name in ("x", "y", "truth"))
x = x.reshape(-1, columns)
BLOCK = 2**28 // count


def to_gpu(array):
    return torch.from_numpy(array).cuda()


def cdist(centers):
    return lambda rows: torch.exp(-((torch.cdist(rows, centers) / width) ** 2))


def tuned(centers):
    def padded(rows):
        return rows, (rows * rows).sum(1, keepdim=True), torch.ones_like(rows[:, :1])

    points, squares, ones = padded(centers)
    right = torch.cat([2 * points, -ones, -squares], 1).T / width**2
    return lambda rows: (torch.cat(padded(rows), 1) @ right).exp_()


def fit(make_basis):
    rows, targets = to_gpu(x), to_gpu(y)
    basis = make_basis(rows[:count].clone())
    gram, sides = rows.new_zeros(count, count), rows.new_zeros(2, count)
    for block, part in zip(rows.split(BLOCK), targets.split(BLOCK)):
        values = basis(block)
        gram.addmm_(values.T, values)
        sides.addmm_(torch.stack([part, torch.ones_like(part)]), values)
    # Centering leaves the intercept out of the penalty.
    means, level = sides[1] / len(x), targets.mean()
    gram.addr_(means, means, alpha=-len(x)).diagonal().add_(penalty)
    weights = torch.cholesky_solve((sides[0] - level * sides[1])[:, None], torch.linalg.cholesky(gram))[:, 0]
    intercept = (level - means @ weights).item()
    return lambda: (torch.cat([basis(block) @ weights for block in to_gpu(x).split(BLOCK)]) + intercept).cpu().numpy()


def timed(work):
    """The median of the runs after a first one, and the last result."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[1:])), result


report = {}
for make_basis in (cdist, tuned):
    fit_seconds, predict = timed(lambda: fit(make_basis))
    predict_seconds, guess = timed(predict)
    rmse = float(np.sqrt(np.mean((guess - truth) ** 2)))
    report[make_basis.__name__] = {"fit": fit_seconds, "predict": predict_seconds, "rmse": rmse}
print(json.dumps(report))
