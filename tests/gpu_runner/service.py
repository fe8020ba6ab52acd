"""Just enough of the service, on loopback, to drive a real agent."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gpu_runner.archive import write_archive
from gpu_runner.protocol import API_PREFIX, HeartbeatReply, JobResult, Lease, LeaseRequest, LogChunk, RunnerAccount
from tests.gpu_runner.machine import TOKEN


class Service:
    def __init__(self, machine):
        self.machine = machine
        self.queue, self.polls, self.phases = [], [], []
        self.results, self.logs, self.arrays, self.files = {}, {}, {}, {}
        self.cancel = False
        self.refuse = {}  # the status to answer with, by the word in a request's path
        self._lock = threading.Lock()

    def __enter__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, content = service._answer(self.path, self.headers.get("Authorization"), body)
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = respond

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, authorization, body):
        if path in self.files:
            return 200, self.files[path]
        if authorization != f"Bearer {TOKEN}":
            return 401, b""
        parts = path.removeprefix(API_PREFIX).split("/")[1:]
        if status := next((self.refuse[part] for part in parts if part in self.refuse), None):
            return status, b""
        reply = self._route(parts, body)
        if reply is None:
            return 204, b""
        return 200, reply if isinstance(reply, bytes) else reply.model_dump_json().encode()

    def _route(self, parts, body):
        match parts:
            case ["whoami"]:
                return RunnerAccount(name="lab", repositories=("org/kernels",))
            case ["leases"]:
                return self._lease(LeaseRequest.model_validate_json(body))
            case ["leases", _, "heartbeat"]:
                self.phases.append(body.decode())
                return HeartbeatReply(cancel=self.cancel)
            case ["leases", lease, "source", commit]:
                write_archive(self.machine.repo.path, commit, self.machine.path / f"{lease}.tar")
                return (self.machine.path / f"{lease}.tar").read_bytes()
            case ["leases", lease, "log"]:
                chunk, known = LogChunk.model_validate_json(body), self.logs.get(lease, "")
                assert chunk.offset <= len(known)
                self.logs[lease] = known + chunk.text[len(known) - chunk.offset :]
            case ["leases", _, "arrays", digest]:
                self.arrays[digest] = body
            case ["leases", lease, "result"]:
                self.results[lease] = JobResult.model_validate_json(body)
        return None

    def _lease(self, request):
        with self._lock:
            self.polls.append(request)
            for job in self.queue:
                if job.arch == request.arch and not request.unavailable:
                    self.queue.remove(job)
                    return Lease(id=job.id, job=job, heartbeat_seconds=0.2)
        time.sleep(min(request.wait_seconds, 0.1))
        return None
