//go:build unix

package main

import (
	"strings"
	"testing"
)

// builtProjectsScript adds projects that have been built, with data of the user's in and beside their products.
const builtProjectsScript = `set -e
printf '%s\n' build dist target coverage .venv '*.egg-info' '.coverage*' '*.class' '*.csv' notes >>.gitignore
for f in py/pyproject.toml py/build/lib/a.py py/dist/a-1.0.tar.gz py/dist/a-1.0-py3-none-any.whl py/.coverage \
	py/a.egg-info/PKG-INFO py/.venv/pyvenv.cfg py/.venv/bin/python web/package.json web/dist/assets/a.js \
	web/coverage/lcov.info web/build/a.js web/build/rows.csv maven/pom.xml maven/target/app.jar maven/A.class \
	gradle/build.gradle.kts gradle/build/libs/app.jar plain/target/app.jar plain/dist/a.js plain/.venv/notes.txt \
	py/.coverage.yml notes/pyvenv.cfg notes/todo.txt kept/package.json kept/dist/a.js kept/dist/mine.js; do
	mkdir -p $(dirname $f) && echo $f >$f
done
git add -f kept/dist/a.js`

func TestWhatABuildMakesAgainGoesUnasked(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	p.bash(builtProjectsScript)

	p.check("allow", []string{
		"cd py && rm -rf build dist *.egg-info .coverage .venv", "rm -rf web/dist web/coverage", "rm web/dist/*/*.js",
		"rm -rf maven/target maven/*.class", "rm -rf gradle/build/libs",
	})
	p.check("ask", []string{
		"rm -rf web/build", "rm -rf plain/target", "rm -rf plain/dist", "rm -rf plain/.venv", "rm -rf notes",
		"rm -rf kept/dist", "rm py/.coverage.yml", "mv app.db web/dist/a.js && rm -rf web/dist",
	})
}

func TestEverydayWaysToCleanUpAreFollowed(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)

	p.check("allow", []string{
		"find . -type d -empty -delete", "find mixed data -empty -delete", "find data -empty -exec rm -r {} +",
		`d=$(mktemp -d -t x.XXXXXX); rm -rf "$d"`, `f=$(mktemp --suffix=.py); rm "$f"`, "rm -f out.$$ out.$RANDOM",
		"TMPDIR=$(mktemp -d); ls; rm -rf $TMPDIR", "d=$(mktemp -d); HOME=$d pytest; rm -rf $d",
		`d=$(mktemp -d); . .venv/bin/activate; rm -rf "$d"`, "trap 'rm -f scratch.py' EXIT; python scratch.py",
		"while IFS= read -r l; do :; done <a.txt; rm b.txt", "declare -A seen; rm b.txt",
		"set -e\ncd docs\nrm -rf *", "make; cd docs || exit 1; rm -rf *",
		`cd "$(git rev-parse --show-toplevel)" && rm a.txt`, "git diff --name-only | xargs git checkout --",
		"gzip a.txt && rm a.txt.gz", "gzip -k app.db && rm app.db.gz",
	})
	p.check("ask", []string{
		"find data ! -empty -delete", "find data -empty -o -delete", "find . -type d -name data -exec rm -r {} +",
		"TMPDIR=data; rm -rf $TMPDIR", "TMPDIR=data sh -c 'rm -rf $TMPDIR'", "HOME=data sh -c 'rm ~/rows.csv'",
		"f() { rm ~/rows.csv; }; HOME=data f", "HOME=data cd; rm rows.csv", "declare -n d=e; d=docs; e=data; rm -r $d",
		"d=docs; while :; do rm -rf $d; . ./next; done", "make clean; cd docs; rm -rf *", "cd gone || ls; rm -rf *",
		"false && cd docs; rm -rf *", "cd docs src; rm -rf *", "cd a.txt; rm -rf *", "cd docs & rm -rf *",
		`cd docs && rm -r "$(git rev-parse --show-toplevel)/data"`, "echo a.txt | xargs -a list rm",
		"gzip app.db && rm app.db.gz", "xz data/rows.csv; rm data/*.xz",
	})
}

func TestARuleAsksOnlyAboutProgramsThatItMayName(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	rule := []string{"--deny", "shell(git push *)"}

	p.check("allow", []string{
		"$JAVA_HOME/bin/java -version", `"$VENV"/bin/pytest -k mount`, `"$(go env GOPATH)/bin/lint" run`,
		`source "$VENV/bin/activate" && pytest`, "PY=.venv/bin/python; $PY -m pytest", "${BIN}/git status",
		`for f in src/*.py; do bash "$f"; done`,
	}, rule...)
	p.check("ask", []string{
		"$PY -m pytest", "$BIN/git $action", "$(cat x)/java", "x=$(cat y); $x/java", "read x; $x/java", `"$@"/java`,
		`"$BIN"java`, `$BIN/$name`, `$BIN/g?t push`, `$BIN/{git,push}`, `. "$dev/stdin"`, `$BIN/sh -c "$x"`,
		"${x:-git push }/java", "c=ls; while :; do $c; . ./next; done",
	}, rule...)
	p.check("deny", []string{"$BIN/git push", `"$BIN"/env git push`, `$BIN/sh -c 'git push'`}, rule...)
	p.check("ask", []string{"$JAVA_HOME/bin/java -version"}, "--ask", "shell(java *)")
}

func TestTheWorkOfJudgingALineIsBounded(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	p.check("allow", []string{strings.Repeat("mv a.txt x; rm x; ", 500), "for f in {1..50}; do git restore $f; done"})
	p.check("ask", []string{strings.Repeat("cd a; ", 500) + "rm x", "for f in {1..900}; do git restore $f; done"})
	p.check("ask", []string{`git checkout "$branch" && git clean -fd`})
}

func TestARuleAboutEveryRmCoversTheOtherWaysToDelete(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	lines := []string{"unlink a.txt", "find docs -delete", "git checkout -- .", "git clean -fd"}
	p.check("ask", lines, "--ask", "shell(rm *)")
	p.check("ask", lines, "--deny", "shell(rm *)")
	p.check("allow", lines, "--deny", "shell(rm -rf *)")
}

func TestExcludingASecretFileIsNotReadingIt(t *testing.T) {
	t.Parallel()
	p := newMixedRepo(t)
	p.write(".env", "A=1")
	p.check("allow", []string{"grep -rn x . --exclude=.env", "tar cf x.tar --exclude=.env ."})
	p.check("ask", []string{"grep -rn x . --exclude-from=.env", "grep x --exclude=y .env"})
}
