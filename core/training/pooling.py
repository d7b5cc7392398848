"""An engine whose head refits at once, made ready to be scored."""

from ..engines.contract import Engine, Model
from ..engines.pool import build_pool
from ..engines.storage import dump_model
from ..errors import GridlensError
from ..evaluation.confusion import learner_of
from ..jobs.progress import Progress
from .contract import Contender
from .costs import costs
from .examples import Material


def pool_contender(material: Material, engine: Engine, progress: Progress) -> Contender:
    """Only the photos that shape its space are read, besides the examples."""
    hashes = [*material.sample(engine.pool_limit, progress), *material.hashes]
    pool = build_pool(engine, material.analyse(engine.backbone, hashes, progress), hashes)
    if pool is None or (rows := pool.rows_of(material.hashes)).min() < 0:
        raise GridlensError("Features vanished from the cache while in use. Try again.")
    space, learn = pool.space, learner_of(pool.space, pool.codes[rows])
    model = Model(engine, space, space.fit(pool.codes[rows], material.labels), material.names)
    measured = costs(engine.backbone, progress, model.score, len(dump_model(model)))
    return Contender(learn, lambda *episode: learn(*episode).chances, measured)
