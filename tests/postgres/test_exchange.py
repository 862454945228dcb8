"""Export and import between the two stores."""

from support.exchange import held, hit, is_idle, opened, send, work_in


def test_a_memory_goes_to_postgresql_and_on_to_the_embedded_store(engine, folder, tmp_path):
    with opened(tmp_path / "first") as first, opened(tmp_path / "last") as last:
        work_in(first, folder)
        first.memory.vouch("mcp:linear")
        send(first, engine)
        assert held(engine) == held(first)
        assert [each.source for each in engine.memory.review().vouches] == ["mcp:linear"]
        engine.add(folder)
        assert held(engine) == held(first)
        engine.forget(hit(engine, "bankers").id)
        send(engine, last)
        assert send(engine, first, forget=True).purged == 1
        assert held(last) == held(first) == held(engine)
        assert is_idle(send(last, engine))
