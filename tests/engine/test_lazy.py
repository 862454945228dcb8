import threading
from concurrent.futures import ThreadPoolExecutor

from bethink.core.lazy import lazy_property


def test_two_objects_compute_a_property_at_the_same_time_and_each_once():
    both_inside, computed = threading.Barrier(2, timeout=30), []

    class Call:
        @lazy_property
        def value(self):
            both_inside.wait()
            computed.append(self)
            return 7

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda call: call.value + call.value, [Call(), Call()])) == [14, 14]
    assert len(computed) == 2
