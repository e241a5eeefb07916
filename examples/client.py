"""Holds a conversation with bamboo, a turn for each argument: python3 client.py "first" "second" """

import json
import subprocess
import sys

with subprocess.Popen(
    ["bamboo", "run", "--input", "stream-json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
) as bamboo:

    def send(**line: object) -> None:
        print(json.dumps(line), file=bamboo.stdin, flush=True)

    for request in sys.argv[1:]:
        send(type="user", text=request)
        for event in map(json.loads, bamboo.stdout or []):
            if event["type"] == "text_delta":
                print(event["text"], end="", flush=True)
            elif event["type"] == "permission_request":
                allow = input(f"{event.get('preview', event['input'])}\nAllow? ") == "y"
                send(type="permission_response", id=event["id"], allow=allow)
            elif event["type"] == "result":
                print(f"\n[{event['status']}]")
                break

sys.exit(bamboo.returncode)
