"""Run by the peers' Python: BASE_URL REQUESTS IN_FLIGHT LOG_FOLDER. inspect-ai only generates."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

if __name__ == "__main__":
    url, requests, in_flight, logs = sys.argv[1:]
    samples = [Sample(f"Explain topic {number}.") for number in range(int(requests))]
    model = get_model("openai-api/loopback/mock", base_url=url, api_key="unused")
    (log,) = eval(
        Task(samples), model, max_connections=int(in_flight), log_dir=logs, display="none"
    )
    if log.status != "success":
        raise SystemExit(f"inspect-ai failed: {log.error}")
