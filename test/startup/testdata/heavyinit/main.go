// Command heavyinit compiles a pattern at every start, which the tests must notice.
package main

import "regexp"

var name = regexp.MustCompile(`^[A-Za-z_]\w{0,199}$`)

func main() { println(name.MatchString("x")) }
