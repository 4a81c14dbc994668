"""Headless Chromium, driven through its DevTools pipe with real clicks and keys."""

import base64
import contextlib
import json
import os
import select
import subprocess

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    *("--disable-dev-shm-usage", "--remote-debugging-pipe"),
]
PATIENCE = 300  # seconds; only a browser that hangs gets there


@contextlib.contextmanager
def browser(program, profile):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium starts no other way as root
    # Chromium reads commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program]
    command += [*FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()


class Tab:
    def __init__(self, process):
        self._process, self._unread, self._number, self._session = process, b"", 0, {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(1280, 1000)

    def send(self, method, **params):
        self._number += 1
        message = {"id": self._number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._number:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            chunk = self._process.stdout.read(1 << 20)
            assert chunk, "Chromium has stopped"
            self._unread += chunk
        text, self._unread = self._unread.split(b"\0", 1)
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def complaints(self):
        """Uncaught errors, dialogs, and whatever the page's security policy blocked."""
        logged = [
            each for each in self.heard("Log.entryAdded") if each["entry"]["level"] == "error"
        ]
        return (
            logged
            + self.heard("Runtime.exceptionThrown")
            + self.heard("Page.javascriptDialogOpening")
        )

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()
        self.settle()

    def value(self, expression):
        outcome = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def settle(self):
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def texts(self, selector):
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def middle(self, selector):
        return self.value(
            f"""{{
                const found = document.querySelector({json.dumps(selector)});
                found.scrollIntoView({{block: "nearest"}});
                const box = found.getBoundingClientRect();
                [box.x + box.width / 2, box.y + box.height / 2];
            }}"""
        )

    def mouse(self, kind, x, y, **details):
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **details)
        self.settle()

    def drag(self, start, end):
        self.mouse("Pressed", *start, button="left", clickCount=1)
        if end != start:
            self.mouse("Moved", *end, button="left")
        self.mouse("Released", *end, button="left", clickCount=1)

    def click(self, target):
        """Click a selector's element, or a point."""
        point = self.middle(target) if isinstance(target, str) else target
        self.drag(point, point)

    def type(self, selector, text):
        self.value(
            f"{{ const box = document.querySelector('{selector}'); box.focus(); box.select(); }}"
        )
        self.send("Input.insertText", text=text)

    def press(self, key):
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key)
        self.settle()

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
