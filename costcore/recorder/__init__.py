"""Record model calls and their results as costcore events. No prompt is stored, and no fault reaches the caller.

recorder = Recorder("usage.jsonl", feature="support")
create = recorder.wrap(client.chat.completions.create, stage="answer")
with recorder.tagged(request="r-17"):
    response = create(model="gpt-5.6-terra", messages=messages)
    recorder.result("delivered")
"""

from costcore.recorder.recorder import Recorder

__all__ = ["Recorder"]
