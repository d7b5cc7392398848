"""The settings of a distillation, and what each is when the user leaves it alone."""

from dataclasses import dataclass
from typing import NamedTuple

from ..options import BATCH, RATE, SEED, Option

FIELD, BASE, IMPORTED = "field", "base", "imported"
ALPHA1, ALPHA2 = 0.5, 0.1  # the paper's
PAPER_EPOCHS, PAPER_RATE = 100, 0.025
SWEPT_ALPHA1, SWEPT_ALPHA2 = (0, 0.25, 0.5, 0.75, 1), (0, 0.03, 0.1, 0.3, 1)


class Student(NamedTuple):
    """Work is counted in pixels trained on, which is what time follows.

    `work` is spent on a run by default, and `pace` is done in a second on two cores.
    """

    title: str
    side: int
    batch: int
    rate: float
    work: float
    pace: float


STUDENTS = {
    "mobilenet": Student("MobileNetV3", side=128, batch=32, rate=4e-4, work=3e8, pace=4.8e6),
    "conv4": Student("Conv4", side=64, batch=64, rate=4e-3, work=2.6e8, pace=1.7e6),
}
TEACHERS = {"pretrained": "DINOv2-S", "resnet12": "ResNet-12"}
USES = {FIELD: "Field: these classes", BASE: "Base classes: a backbone"}

OPTIONS = (
    Option("use", "Use", "what the student is for", choices=USES, expert=False),
    Option(
        "student",
        "Student",
        "MobileNetV3 is more accurate; Conv4 is smaller and needs no download",
        choices={"mobilenet": "MobileNetV3, 7 MB", "conv4": "Conv4, 1 MB"},
        expert=False,
    ),
    Option(
        "teacher",
        "Base teacher",
        "for base classes; ResNet-12 is first trained with rotation prediction, and wants a GPU",
        choices=TEACHERS,
    ),
    Option("alpha1", "α₁, global", "weight of the distance between batch means", float, high=1000),
    Option("alpha2", "α₂, local", "weight of the distance between features", float, high=1000),
    Option("epochs", "Epochs", "passes over the photos and their views", int, low=1, high=10_000),
    RATE,
    BATCH,
    Option("side", "Input size", "the student's input, in pixels a side", int, low=32, high=224),
    Option("views", "Views", "crops of each photo that the teacher is shown", int, low=1, high=64),
    SEED,
    *(
        Option(f"{part}_classes", "", f"the {part} classes, instead of a random draw", many=True)
        for part in ("validation", "test")
    ),
    *(
        Option(
            f"alpha{number}_values",
            f"{symbol} to sweep",
            f"the values of {symbol} to try",
            float,
            high=1000,
            many=True,
            only_for="sweep",
        )
        for number, symbol in ((1, "α₁"), (2, "α₂"))
    ),
)


class Point(NamedTuple):
    """What a student is trained towards. One that is not `taught` has only people's labels."""

    alpha1: float
    alpha2: float
    taught: bool = True


@dataclass(frozen=True)
class Recipe:
    """`photos` caps how many are trained on. `held_out` is the field's share of photos.

    `automatic` names the amounts that follow the photos there are when the run starts.
    """

    use: str
    student: str
    teacher: str
    alpha1: float
    alpha2: float
    epochs: int
    rate: float
    batch: int
    side: int
    views: int
    seed: int
    photos: int
    held_out: float
    automatic: list[str]
    validation_classes: list[str]
    test_classes: list[str]
    alpha1_values: list[float]
    alpha2_values: list[float]

    @property
    def follows_paper(self) -> bool:
        return self.teacher == "resnet12"

    @property
    def teacher_title(self) -> str:
        return "Instant" if self.use == FIELD else TEACHERS[self.teacher]

    @property
    def point(self) -> Point:
        return Point(self.alpha1, self.alpha2)

    @property
    def ablation(self) -> dict[str, Point]:
        alpha1, alpha2 = self.alpha1 or ALPHA1, self.alpha2 or ALPHA2  # 0 would ablate it twice
        return {
            "No teacher": Point(0, 0, taught=False),
            "Global": Point(alpha1, 0),
            "Local": Point(0, alpha2),
            "Both": Point(alpha1, alpha2),
        }

    def swept(self, alpha: int) -> list[Point]:
        """One alpha varies while the other keeps its value."""
        if alpha == 1:
            return [Point(each, self.alpha2) for each in sorted({*self.alpha1_values, self.alpha1})]
        return [Point(self.alpha1, each) for each in sorted({*self.alpha2_values, self.alpha2})]

    @property
    def points(self) -> list[Point]:
        """Each once, and the ablation's first."""
        return list(dict.fromkeys([*self.ablation.values(), *self.swept(1), *self.swept(2)]))
