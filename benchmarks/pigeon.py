"""The pigeon's speed on each engine, and the time and memory of fitting it to 30 sessions."""

import resource
import time

import chamber

PROTOCOL = chamber.protocol("concurrent-vi-vi", {"end.rewards": False})


def seconds(work):
    """Return its result, and the least CPU time of three runs after the first."""
    times = []
    for _ in range(4):
        began, result = time.process_time(), work()
        times.append(time.process_time() - began)
    return result, min(times[1:])


def run(**options):
    return chamber.simulate(PROTOCOL, "pigeon", seed=1, **options)


if __name__ == "__main__":
    for engine, sessions in ("simpy", 3), ("compiled", 300):
        made, took = seconds(lambda: run(sessions=sessions, engine=engine, record="sessions"))  # noqa: B023
        print(f"{engine}: {1e9 * took / made.sessions.pecks.sum():,.0f} ns a peck")
    logs = run(sessions=30)
    took = seconds(lambda: chamber.fit(logs, "pigeon"))[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"Fitting {logs.sessions.pecks.sum():,} pecks: {took:.1f} s; at most {peak:.0f} MB in all"
    )
