"""The ensemble and the entropy method as one would first write them: fp32 PyTorch, scikit-learn.

As a script: plain.py EXAMPLES PHOTOS OUT classifies with the ensemble.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from torch import nn
from torchvision import transforms

TRIO = ("resnet50.a1_in1k", "densenet201.tv_in1k", "efficientnet_b0.ra_in1k")
NORMALISE = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class Photos(torch.utils.data.Dataset):
    def __init__(self, paths):
        self.paths = paths

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        image = Image.open(self.paths[index]).convert("RGB").resize((224, 224), Image.BICUBIC)
        return NORMALISE(transforms.ToTensor()(image)), np.array(image.convert("L"))


def batches(paths, size):
    return torch.utils.data.DataLoader(
        Photos(paths), size, num_workers=os.cpu_count(), multiprocessing_context="fork"
    )


@torch.no_grad()
def pooled(paths):
    models = [timm.create_model(name, pretrained=True, num_classes=0).eval() for name in TRIO]
    return np.vstack([np.hstack([m(batch) for m in models]) for batch, _ in batches(paths, 16)])


def ensemble_head(examples, labels, queries):
    """The paper's schedule: 300 whole batches at 5e-5."""
    torch.manual_seed(0)
    examples, queries = (torch.tensor(x).view(len(x), -1, 4, 4) for x in (examples, queries))
    head = nn.Sequential(
        *(nn.Conv2d(examples.shape[1], 512, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(512, 1e-3)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 512), nn.ReLU()),
        *(nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 32), nn.ReLU()),
        nn.Linear(32, labels.max() + 1),
    )
    for layer in head:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    optimiser = torch.optim.Adam(head.parameters(), 5e-5)
    for _ in range(300):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(head(examples), torch.tensor(labels))
        (loss + 0.5 * head[-1].weight.square().sum()).backward()
        optimiser.step()
    return head.eval()(queries).detach().numpy()


def vgg():
    return timm.create_model("vgg16.tv_in1k", pretrained=True).features.eval()


@torch.no_grad()
def layers_of(network, paths):
    """For each photo, its grey picture and the maps of its 13 layers."""
    for batch, greys in batches(paths, 4):
        layers = []
        for module in network:
            batch = module(batch)
            if isinstance(module, nn.ReLU):
                layers.append(batch.numpy())
        yield from zip(greys.numpy(), zip(*layers, strict=True), strict=True)


def entropy(picture):
    levels = np.rint((picture - picture.min()) * (255 / (np.ptp(picture) or 1))).astype(np.uint8)
    shares = np.bincount(levels.ravel()) / levels.size
    return -(shares[shares > 0] * np.log2(shares[shares > 0])).sum()


def profile(grey, layers):
    """The three measures of each layer, and the importance of each map."""
    entropies = [np.array([entropy(each) for each in maps]) for maps in layers]
    importance = [h + 0.01 * np.sqrt(m.std((1, 2))) for h, m in zip(entropies, layers, strict=True)]
    totals = np.array([each.sum() for each in entropies])
    divisors = entropy(grey) * np.array([len(maps) for maps in layers])
    score = (totals - totals.std() * np.arange(1, len(layers) + 1)) / divisors
    return np.array([totals, totals / divisors, score]), importance


def descriptors(maps, channels):
    return maps[channels].reshape(len(channels), -1).T


def codebook(photos, words):
    """`photos` has the descriptors of each."""
    chance = np.random.default_rng(0)
    return KMeans(words, random_state=0).fit(
        np.vstack([chance.choice(p, 48, False) for p in photos])
    )


def vlad(rows, book):
    nearest = book.predict(rows)
    sums = [(rows[nearest == n] - word).sum(axis=0) for n, word in enumerate(book.cluster_centers_)]
    return normalize(normalize(sums).reshape(1, -1))[0]


def svm(examples, labels, queries):
    votes = LinearSVC(C=50 / len(labels)).fit(examples, labels).decision_function(queries)
    return votes if votes.ndim > 1 else np.column_stack([-votes, votes])


if __name__ == "__main__":
    examples, photos, out = map(Path, sys.argv[1:])
    known = sorted(examples.glob("*/*"))
    asked = sorted(each for each in photos.iterdir() if each.suffix.lower() == ".jpg")
    names, labels = np.unique([each.parent.name for each in known], return_inverse=True)
    features = pooled(known + asked)
    votes = ensemble_head(features[: len(known)], labels, features[len(known) :])
    with out.open("w", newline="") as table:
        csv.writer(table).writerows(
            [("path", "label"), *zip(asked, names[votes.argmax(1)], strict=True)]
        )
