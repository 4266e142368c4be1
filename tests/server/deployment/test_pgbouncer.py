"""Postgres behind a pooler that gives each transaction any session."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import ended, estimate, every, fit, ok, study, submit, upload
from tests.support.pgbouncer import pooled_database


def test_replicas_migrate_serve_and_run_jobs_through_pgbouncer(start, postgres):
    with pooled_database(postgres) as url:
        servers = [start("serve", database_url=url, max_concurrent_fits=8) for _ in range(2)]
        clients = [server.ready().client for server in servers]

        def work(number):
            client = clients[number % 2]
            dataset_id = upload(client)
            job = ended(client, submit(client, study(dataset_id), "/v1/models"))
            return [estimate(client, id) for id in (fit(client, dataset_id), ok(client.get(job["result_url"]))["id"])]

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work, range(16))) == [pytest.approx([30.8, 30.8])] * 16
        assert len(every(clients[0], "/v1/models")) == 32
        assert [line for server in servers for line in server.log if line["level"] != "info"] == []
