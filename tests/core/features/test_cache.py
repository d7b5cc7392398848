from gridlens.core.features import cache


def test_kinds_are_kept_apart_over_many_hashes():
    hashes = [str(n) for n in range(1200)]
    cache.store(("a", each, each.encode()) for each in hashes)
    assert cache.fetch("a", [*hashes, "absent"]) == {each: each.encode() for each in hashes}
    assert cache.present("b", hashes) == set()


def test_the_oldest_entries_go_when_it_is_too_large(monkeypatch):
    hashes = [str(n) for n in range(500)]
    cache.store(("a", each, bytes(10_000)) for each in hashes)
    monkeypatch.setattr(cache, "MAX_BYTES", 2_500_000)
    cache.trim()
    assert cache.present("a", hashes) == set(hashes[300:])


def test_a_damaged_cache_starts_afresh(home):
    cache.store([("a", "1", b"x")])
    (home / "cache" / "photos.sqlite").write_bytes(b"damaged" * 999)
    assert cache.fetch("a", ["1"]) == {}
    cache.store([("a", "1", b"y")])
    assert cache.fetch("a", ["1"]) == {"1": b"y"}


def test_a_damaged_entry_is_dropped(home):
    cache.store([("a", "1", b"features"), ("a", "2", b"intact")])
    path = home / "cache" / "photos.sqlite"
    path.write_bytes(path.read_bytes().replace(b"features", b"feathers"))
    assert cache.fetch("a", ["1", "2"]) == {"2": b"intact"}
    assert cache.present("a", ["1", "2"]) == {"2"}
