# shellcheck shell=bash
# Writing to the runner's log.

# annotate LEVEL MESSAGE shows a notice, a warning or an error. The message stays on one line, and so is no command.
annotate() {
  local message=${2//'%'/%25}
  message=${message//$'\r'/%0D}
  message=${message//$'\n'/%0A}
  printf '::%s title=bamboo::%s\n' "$1" "$message"
}

# random_token prints 128 random bits in hex.
random_token() {
  local bytes
  bytes=$(od -An -N16 -tx1 /dev/urandom)
  echo "${bytes//[[:space:]]/}"
}
