"""Both workloads from the image, with everything that the chart gives their pods."""

import pytest

from hack.containers import ARBITRARY_UID
from hack.generate import NAMESPACE
from hack.stack import embedded_key, local_stack
from tests.support.containers import check_examples_go_ready, check_isolation, check_token_rotation
from tests.support.embedded import Remote


@pytest.mark.parametrize(
    ("values", "uid"), [({}, 65532), ({"openShift": True}, ARBITRARY_UID)], ids=["own", "arbitrary"]
)
def test_the_image_runs_under_each_uid(image, tmp_path, values, uid):
    with local_stack(tmp_path, image) as stack:
        stack.install(values)
        operator, platform = stack.start()
        for pod in (operator, platform):
            check_isolation(pod, uid)
        check_examples_go_ready(stack, (operator, platform))
        check_token_rotation(stack, operator)

        platform.stop()
        platform.start_and_wait()
        assert Remote(stack.platform_url, embedded_key(stack.cluster)).agent("claims-desk")

        operator.stop()
        holder = ("lease", "agentpackage", "-o", "jsonpath={.spec.holderIdentity}")
        assert stack.cluster.kubectl("get", *holder, "-n", NAMESPACE) == ""
