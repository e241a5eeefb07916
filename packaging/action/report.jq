# The parts of the report on a result. report.sh appends the name of the one that it wants.

# An answer of this size fits in a later step's variable, which Linux limits to 128 KiB. Escaping makes text up to six
# times as long, so with the other two limits a summary stays under GitHub's 1 MiB.
def max_answer_bytes: 100000;
def max_message_bytes: 4000;
def max_changed_bytes: 20000;

# clip keeps whole characters, of which none has more than four bytes.
def clip($bytes):
  .[:$bytes] | until(utf8bytelength <= $bytes; .[:length - ((utf8bytelength - $bytes) / 4 | ceil)]);

# No variable can hold a NUL.
def without_nul: explode | map(select(. != 0)) | implode;

def answer: if .output == null then .text // "" else .output | tojson end;

def output($name; $value): "\($name)<<\($delimiter)\n\($value)\n\($delimiter)\n";

def outputs:
  output("status"; .status),
  output("stop-reason"; .stop_reason),
  output("exit-code"; .exit_code),
  output("session"; .session // ""),
  output("cost-usd"; .cost_usd // ""),
  output("result-file"; "\($folder)/result.json"),
  output("answer-file"; "\($folder)/answer.txt"),
  output("answer-truncated"; answer | utf8bytelength > max_answer_bytes),
  output("answer"; answer | clip(max_answer_bytes) | without_nul);

# Markdown is not read inside <pre>, and escaped text cannot close it.
def section($title; $bytes):
  select(. != "")
  | "### \($title)\n\n<pre>\n\(clip($bytes) | without_nul | @html)\n</pre>\n\n",
    (select(utf8bytelength > $bytes) | "Cut at \($bytes) of \(utf8bytelength) bytes. `result-file` has the rest.\n\n");

def cost: if .cost_usd == null then "unknown" else "$\(.cost_usd * 10000 | round / 10000)" end;

def seconds: (.duration_ms // 0) / 1000 | round;

def summary:
  "## bamboo: \(.status)\n\n",
  "| Stop reason | Exit code | Steps | Cost | Time |\n|---|---|---|---|---|\n",
  "| `\(.stop_reason)` | \(.exit_code) | \(.iterations // 0) | \(cost) | \(seconds) s |\n\n",
  (.message // "" | section("Why"; max_message_bytes)),
  (answer | section("Answer"; max_answer_bytes)),
  (.changed // [] | join("\n") | section("Changed files"; max_changed_bytes));

def outcome: "The run ended as \(.status) (\(.stop_reason)), with exit code \(.exit_code).";
