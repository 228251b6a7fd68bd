"""A model's server for the tests of the commands, and running them."""

import json
import os
import re
import subprocess
import sys

from chat_server import STALL, ChatServer, says

NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


class NameServer(ChatServer):
    """Answers with the word after each "Dear" of the last message. `asked` has those words."""

    def __init__(self):
        super().__init__()
        self.asked = []
        self.stalls_at = None

    def reply_to(self, request):
        names = re.findall(r"Dear (\w+)", request["messages"][-1]["content"])
        if request.get("max_tokens") == 1 or not names:
            return says("{}")
        if self.stalls_at in names:
            return [STALL]
        self.asked += names
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", NAME)
        records = [{"name": name} for name in names]
        if "name" in schema.get("properties", ()):
            return says(json.dumps(records[-1]))
        wrapper = next(iter(schema.get("properties", ())), None)
        return says(json.dumps({wrapper: records} if wrapper else records))


def start_command(*arguments, cwd):
    return subprocess.Popen(
        [sys.executable, "-m", "pagelm._site", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def run_command(*arguments, cwd):
    """The exit status, what it printed, and its progress."""
    with start_command(*arguments, cwd=cwd) as process:
        printed, progress = process.communicate()
    return process.returncode, printed, progress


def write_lines(path, values):
    path.write_text("".join(json.dumps(each) + "\n" for each in values), encoding="utf-8")
