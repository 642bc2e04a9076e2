"""An X server of the test's own, and the viewer on it, driven by real key and pointer events."""

import json
import os
import shutil
import subprocess
import time

from support.build import TEST_BIN
from support.generate import TraceBuilder

PROBE = TEST_BIN / "viewer_probe"
TIMEOUT_S = int(os.environ.get("CLPROF_GUI_TIMEOUT_S", 60))


def missing():
    """Why the viewer cannot be tested here, or None."""
    for tool in ("Xvfb", "xdotool", "import"):
        if not shutil.which(tool):
            return f"{tool} is not installed"
    return None if PROBE.exists() else "the viewer was not built"


class IndexedTrace(TraceBuilder):
    """Holds the timeline's index, so that the viewer reads it as it does a recording."""

    def __exit__(self, *_):
        super().__exit__()
        subprocess.run([TEST_BIN / "store_index", self.path], check=True)


class Desktop:
    def __init__(self, home, width=1280, height=720):
        self.size = (width, height)
        self.server = subprocess.Popen(
            [
                "Xvfb",
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-noreset",
                "-ardelay",  # or a key repeats when xdotool is held up before it lets go
                "60000",
                "-screen",
                "0",
                f"{width}x{height}x24",
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        settings = home / ".config/gtk-4.0/settings.ini"
        settings.parent.mkdir(parents=True, exist_ok=True)
        # Two clicks on one spot are a double click, however slow the machine.
        settings.write_text("[Settings]\ngtk-cursor-blink=false\ngtk-double-click-time=60000\n")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "LANG": "C.UTF-8",
            "DISPLAY": ":" + self.server.stdout.readline().strip(),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "GDK_BACKEND": "x11",
            "GDK_DEBUG": "gl-disable",
            "GDK_DISABLE": "gl",
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "test",
            "GSETTINGS_BACKEND": "memory",
            "GIO_USE_VFS": "local",
            "G_DEBUG": "fatal-warnings",
        }

    def close(self):
        self.server.terminate()
        self.server.communicate()

    def run(self, *command):
        return subprocess.run(
            list(map(str, command)),
            env=self.env,
            check=True,
            stdout=subprocess.PIPE,
            timeout=TIMEOUT_S,
        ).stdout

    def xdotool(self, *words):
        return self.run("xdotool", *words).decode().strip()

    def focus(self, title):
        """Waits for a window and gives it the keyboard, as a window manager would."""
        window = self.xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[0]
        self.xdotool("windowfocus", "--sync", window)
        return window

    def pixels(self, x, y, width, height):
        """The colours of a part of the screen, line by line."""
        area = f"{width}x{height}+{round(x)}+{round(y)}"
        data = self.run(
            "import", "-silent", "-window", "root", "-crop", area, "-depth", "8", "rgb:-"
        )
        return list(zip(data[0::3], data[1::3], data[2::3], strict=True))


def descendants(widget):
    yield widget
    for child in widget["children"]:
        yield from descendants(child)


def texts_of(widget):
    return [each["text"] for each in descendants(widget) if each["text"]]


class State:
    """What the viewer showed at one moment."""

    def __init__(self, answer):
        self.answer = answer
        self.widgets = [each for window in answer["windows"] for each in descendants(window)]
        self.texts = [widget["text"] for widget in self.widgets if widget["text"]]
        self.names = [widget["name"] for widget in self.widgets if widget["name"]]
        self.selection = tuple(answer["selection"]) if "selection" in answer else None
        self.range = answer.get("range")
        self.rebuilt_indexes = answer["rebuilt_indexes"]
        self.clipboard = answer["clipboard"]
        self.timeline = next(iter(self.of_type("TimelineView")), None)
        self.is_settled = not answer["is_busy"] and (not self.timeline or self.timeline["is_still"])
        if self.timeline:
            self.from_ns, self.to_ns = self.timeline["from_ns"], self.timeline["to_ns"]
            self.length_ns = self.to_ns - self.from_ns
            self.rows = [row["title"] for row in self.timeline["rows"]]

    def of_type(self, name):
        return [widget for widget in self.widgets if widget["type"] == name]

    def says(self, part):
        return any(part in text for text in self.texts)

    def find(self, text):
        """The widget with this text or accessible name."""
        return next(widget for widget in self.widgets if text in (widget["text"], widget["name"]))

    def after(self, label):
        """The text that follows a label."""
        return self.texts[self.texts.index(label) + 1]

    def table(self, index=0):
        """A table's rows, from the top, each from title to text."""
        if index >= len(self.of_type("GtkColumnView")):
            return []
        header, body = self.of_type("GtkColumnView")[index]["children"]
        titles = ["".join(texts_of(title)) for title in header["children"]]
        return [
            dict(zip(titles, ("".join(texts_of(cell)) for cell in row["children"]), strict=True))
            for row in sorted(body["children"], key=lambda row: row["y"])
        ]

    def row(self, title):
        return next(row for row in self.timeline["rows"] if row["title"] == title)

    def x_of(self, time_ns):
        left = self.timeline["header_width"]
        share = (time_ns - self.from_ns) / self.length_ns
        return self.timeline["x"] + left + share * (self.timeline["width"] - left)

    def point(self, title, time_ns, lane=0):
        """Where a moment of a track is on the screen."""
        return self.x_of(time_ns), self.timeline["y"] + self.row(title)["lanes"][lane]


class Viewer:
    def __init__(self, desktop, *traces, **env):
        self.desktop = desktop
        self.tooltip = None
        desktop.xdotool("mousemove", 0, 0)
        self.process = subprocess.Popen(
            [PROBE, *filter(None, traces)],
            env=desktop.env | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.state()
        self.window = desktop.focus("clprof$")

    def close(self):
        """Quits, and checks the status: any GTK warning ends the viewer with a signal."""
        try:
            self.process.communicate(timeout=TIMEOUT_S)
        finally:
            self.process.kill()
        assert self.process.returncode == 0

    def state(self, order=""):
        """probe.c lists the orders."""
        self.process.stdin.write(f"{order}\n".encode())
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, f"the viewer ended with status {self.process.wait()}"
        return State(json.loads(line))

    def until(self, holds=lambda state: True, settled=True):
        """The first state for which the condition holds, with nothing still loading or moving."""
        deadline = time.monotonic() + TIMEOUT_S
        last = None
        while True:
            state = self.state()
            # Twice the same, since a new widget has no place until the next frame.
            if holds(state) and (not settled or (state.is_settled and state.answer == last)):
                return state
            assert time.monotonic() < deadline, (state.selection, state.range, state.texts)
            last = state.answer
            time.sleep(0.03)

    def keys(self, *names):
        # By code, since xdotool adds Alt to these names with newer keyboard maps.
        codes = {f"F{number}": 66 + number for number in range(1, 11)}
        self.desktop.xdotool("key", *(codes.get(name, name) for name in names))

    def type(self, text):
        self.desktop.xdotool("type", "--delay", 2, "--", text)

    def move(self, x, y):
        self.desktop.xdotool("mousemove", round(x), round(y))

    def hover(self, title, time_ns, tooltip):
        """Points at a moment of a track, and waits for that tooltip."""
        x, y = self.until().point(title, time_ns)
        # One motion only hides the last tooltip, and a busy GTK would merge the next one with it.
        self.move(x - 1, y)
        self.until(lambda state: self.tooltip not in state.texts)
        self.move(x, y)
        self.tooltip = tooltip
        self.until(lambda state: tooltip in state.texts)

    def click(self, x, y, count=1):
        self.desktop.xdotool(
            "mousemove", round(x), round(y), "click", "--repeat", count, "--delay", 20, 1
        )

    def click_on(self, widget, count=1):
        self.click(widget["x"] + widget["width"] / 2, widget["y"] + widget["height"] / 2, count)

    def right_click(self, x, y):
        self.desktop.xdotool("mousemove", round(x), round(y), "click", 3)

    def choose(self, label):
        """Picks an item of the open menu with the keyboard."""

        def focused(state):
            items = [item for item in state.of_type("GtkModelButton") if item["has_focus"]]
            return texts_of(items[0]) if items else None

        now = focused(self.until(lambda state: label in state.texts))
        while now != [label]:
            self.keys("Down")
            now = focused(self.until(lambda state, last=now: focused(state) != last))
        self.keys("Return")

    def drag(self, start, end, lets_go=True):
        words = ["mousemove", *map(round, start), "mousedown", 1]
        for share in (0.3, 0.6, 1):
            words += [
                "mousemove",
                *(round(a + (b - a) * share) for a, b in zip(start, end, strict=True)),
            ]
        self.desktop.xdotool(*words, *(["mouseup", 1] if lets_go else []))


def choose_file(viewer, dialog, path):
    viewer.desktop.focus(dialog)
    viewer.until(lambda state: state.of_type("GtkFileChooserWidget"), settled=False)
    viewer.keys("ctrl+l" if dialog.startswith("Open") else "ctrl+a")
    viewer.until(lambda state: state.of_type("GtkFileChooserEntry"), settled=False)
    viewer.type(str(path))
    viewer.keys("shift+End", "Delete")  # what a late completion may have left after the cursor
    accept = dialog.split()[0]
    viewer.until(lambda state: str(path) in state.texts and state.find(accept)["is_sensitive"])
    # Only once: the dialog closes some time later, and a second would go to the window after it.
    viewer.keys("Return")
    viewer.until(lambda state: not state.of_type("GtkFileChooserWidget"), settled=False)
