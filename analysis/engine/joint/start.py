"""Where the factorisation starts."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from analysis.engine.features import unit_rows

MODE = "spectral"
SOFT = 0.2
REG = 1.0
IDF = 0.0
PASSES = 4
WEIGHTED = False
INITS = 3


def start(relations, terms, k, seed):
    random = np.random.default_rng(seed)
    x = relations.incidence.sign()
    n = x.shape[0]
    sizes = x.sum(axis=0)
    degree = x @ sizes + 1
    if MODE == "random":
        w = random.random((n, k))
    else:
        x = x @ sparse.diags_array((sizes ** (-IDF / 2)).astype(np.float32))
        d = x @ x.sum(axis=0)
        z = (sparse.diags_array((1 / np.sqrt(d + REG * d.mean())).astype(np.float32)) @ x).tocsr()
        basis = random.standard_normal((z.shape[1], k + 10)).astype(np.float32)
        for _ in range(PASSES):
            basis = np.linalg.qr(z.T @ (z @ basis))[0]
        u = z @ basis
        val, vec = np.linalg.eigh(u.T @ u)
        u = u @ (vec[:, -k:] / np.sqrt(val[-k:]))
        u /= np.maximum(np.linalg.norm(u, axis=1, keepdims=True), 1e-20)
        pick = random.permutation(n)[:10000]
        km = KMeans(k, n_init=INITS, random_state=seed, max_iter=30).fit(
            u[pick], sample_weight=degree[pick] if WEIGHTED else None
        )
        w = np.full((n, k), SOFT / k) * (0.5 + random.random((n, k)))
        w[np.arange(n), km.predict(u)] += 1 - SOFT
    w *= degree[:, None] / 2
    return w / np.sqrt(w.sum(axis=0))
