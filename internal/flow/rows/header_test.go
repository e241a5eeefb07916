package rows

import (
	"strings"
	"testing"
)

func TestFindingTheHeader(t *testing.T) {
	const ticket = `{"Key":"1","Summary":"a"}`
	for name, test := range map[string]struct {
		content   string
		needed    string
		headerRow int
		want      string
	}{
		"a title":               {content: "Tickets\nKey,Summary\n1,a\n", needed: "summary", want: ticket},
		"a padded title":        {content: "Tickets,\n,\nKey,Summary\n1,a\n", needed: "summary", want: ticket},
		"a title with commas":   {content: "Tickets, 1 May, 2026\nKey;Summary\n1;a\n", needed: "summary", want: ticket},
		"a title with a quote":  {content: "\"Q3\" tickets\nKey,Summary\n1,a\n", needed: "summary", want: ticket},
		"a title of two lines":  {content: "\"Open\ntickets\",\nKey,Summary\n1,a\n", needed: "summary", want: ticket},
		"a title like a column": {content: "Summary,\nKey,Summary\n1,a\n", needed: "summary", want: ticket},
		"a title after sep=":    {content: "sep=|\nTickets\nKey|Summary\n1|a\n", needed: "summary", want: ticket},
		"a title, and no names": {content: "Tickets\n\nKey,Summary\n1,a\n", want: ticket},
		"a title set apart":     {content: "Tickets\n\nKey\n1\n", needed: "key", want: `{"Key":"1"}`},
		"a header row":          {content: "By,me\nKey,Summary\n1,a\n", headerRow: 2, want: ticket},

		"one named column":         {content: "Key,,\n1,a,b\n", needed: "key", want: `{"Key":"1"}`},
		"the same, with no names":  {content: "Key,,\n1,a,b\n", want: `{"Key":"1"}`},
		"a column of row numbers":  {content: ",Key\n0,key\n", needed: "key", want: `{"Key":"key"}`},
		"a row that repeats names": {content: "Key\nkey\n", needed: "key", want: `{"Key":"key"}`},

		"repeated columns": {
			content: "L,L,L_2,L\na,b,c,d\n", needed: "l_3",
			want: `{"L":"a","L_2":"c","L_3":"b","L_4":"d"}`,
		},

		"a word in a row":       {content: "Key,Kind\n1,bug\n2,x\n", needed: "bug", want: "Give --header-row 2"},
		"notes as wide":         {content: "By,me\nKey,Summary\n1,a\n", needed: "key", want: "Give --header-row 2"},
		"notes, and no names":   {content: "Tickets\nBy,me\nA,B,C\n1,2,3\n", want: "on line 2 or 3. Give --header-row"},
		"a slip below a title":  {content: "Tickets\nKey,Summary\n", needed: "subject", want: "line 2 has: Key,"},
		"no header":             {content: "1,a\n2,b\n", needed: "key", want: "--header-row N"},
		"an empty header row":   {content: "Tickets\n\nKey\n", headerRow: 2, want: "line 2 is empty"},
		"a header row too late": {content: "Key\n", headerRow: 9, want: "it ends before line 9"},
		"JSON has no header":    {content: "{}\n", headerRow: 1, want: "leave out --header-row"},
	} {
		options := Options{Name: "-", Needed: strings.Fields(test.needed), HeaderRow: test.headerRow}
		got := strings.Join(describeRowsWith(test.content, options), " ")
		wantsRows := strings.HasPrefix(test.want, "{")
		if wantsRows && got != test.want || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestALongFirstRowFailsAlone(t *testing.T) {
	content := "a\n" + strings.Repeat("x", maxRowSize+1) + "\n1\n"
	got := strings.Join(describeRowsWith(content, Options{Needed: []string{"a"}}), " ")
	if want := `bad 2 {"a":"1"}`; got != want {
		t.Errorf("got %.100s, want %s", got, want)
	}
}
