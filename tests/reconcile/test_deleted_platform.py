"""An AgentPlatform that goes before its agents do, as when a GitOps tool prunes them together."""

from hack.generate import NAMESPACE
from tests.support.embedded import serving
from tests.support.team import reason


def test_deleting_a_platform_alone_stops_nothing_and_waits_for_nothing(team, proxy):
    desk = team.package()
    desk.becomes("Synced")
    writes = len(proxy.writes)
    assert "finalizers" not in team.platform.get()["metadata"]
    team.platform.delete()
    assert reason(desk.edit({"spec.package.version": "2.0.0"}).sync()) == "PlatformUnavailable"
    assert len(proxy.writes) == writes


def test_its_agents_are_switched_off_though_the_key_went_too(team, embedded):
    agents = team.package(), team.definition()
    for agent in agents:
        agent.becomes("Synced")
    team.cluster.kubectl("delete", "secret", team.name, "-n", NAMESPACE)
    team.platform.becomes("PlatformUnavailable")
    team.platform.delete()
    for agent in agents:
        agent.delete()
    assert not embedded.agent()["isActive"]
    assert serving(embedded) is None


def test_they_are_switched_off_by_an_operator_that_never_saw_the_platform(team, embedded, operator):
    desk, reader = team.package(), team.definition()
    for agent in (desk, reader):
        agent.becomes("Synced")
    operator.stop()
    team.platform.delete()
    desk.delete(wait=False)
    reader.stop()
    operator.start_and_wait()
    desk.is_gone()
    reader.becomes("Stopped")
    assert not embedded.agent()["isActive"]
    assert serving(embedded) is None
