package rows

import (
	"io"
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

func TestTitlesThatCouldBeHeaders(t *testing.T) {
	const (
		table  = "Key,Summary,Status\nK1,a,b\n"
		ticket = `{"Key":"K1","Status":"b","Summary":"a"}`
		untold = "the heading cannot be told"
	)
	for _, test := range []struct{ above, needed, want string }{
		{above: "Summary\nExported 4 Mar\n\n", needed: "summary", want: ticket},
		{above: "Summary\nExported 4 Mar\n", needed: "summary", want: ticket},
		{above: "Summary,,\nExported 4 Mar,,\n", needed: "summary", want: ticket},
		{above: "Summary,Open bugs,\nOwner,Ann,\n,,\n", needed: "summary", want: ticket},
		{above: "Summary,Open bugs,\nOwner,Ann,\n", needed: "summary", want: ticket},
		{above: "Report,Open\nSummary,all bugs\n\n", needed: "summary", want: ticket},
		{above: "Summary\nBy,Ann,Ops\n", needed: "summary", want: untold},
		{above: "Project,Ops\nDate,4 Mar\n\n", want: ticket},
		{above: "Open tickets,,\n,,\n", want: ticket},
		{above: "Open tickets\n", want: ticket},
		{above: "Open tickets,,\n", want: untold},
		{above: "Project,Ops\nDate,4 Mar\n", want: untold},
		{above: "Project,Ops,\nDate,4 Mar,\n", want: untold},
	} {
		options := Options{Needed: strings.Fields(test.needed)}
		got := describeRowsWith(test.above+table, options)
		if len(got) != 1 || !strings.Contains(got[0], test.want) {
			t.Errorf("below %q: got %s, want %s", test.above, got, test.want)
		}
	}
}

func TestAWideRowDoesNotDisplaceTheHeader(t *testing.T) {
	for _, test := range []struct{ content, needed, firstRow string }{
		{content: "a,b,\nx,y,note\nz,w,note\n", firstRow: `{"a":"x","b":"y"}`},
		{content: "a,b,\n\nx,y,note\n\nz,w,note\n", firstRow: `{"a":"x","b":"y"}`},
		{content: "a,b\nx,y\n\nt,u,v\nz,w\n", firstRow: `{"a":"x","b":"y"}`},
		{content: "a,,\n1,x,y\n2,z,w\n", firstRow: `{"a":"1"}`},
		{content: "a\nx\nyes, sir\nno, sir\n", firstRow: `{"a":"x"}`},
		{content: "a,b\nx,p;q;r\ny,s;t;u\n", firstRow: `{"a":"x","b":"p;q;r"}`},
		{content: "a,b,\nx,y,\nb,z,note\nt,u,\n", needed: "b", firstRow: `{"a":"x","b":"y"}`},
		{content: "a,b,\nx,y,note\nb,z,note\nt,u,note\n", needed: "b", firstRow: `{"a":"x","b":"y"}`},
	} {
		got := describeRowsWith(test.content, Options{Needed: strings.Fields(test.needed)})
		if got[0] != test.firstRow {
			t.Errorf("%q gives %s, want first %s", test.content, got, test.firstRow)
		}
	}
}

// stalledPipe fails a test that would wait for it.
type stalledPipe struct{ t *testing.T }

func (p stalledPipe) Read([]byte) (int, error) {
	p.t.Error("the reader waited for more than the first row")
	return 0, io.EOF
}

func TestAPipeIsSearchedAsFarAsItHasCome(t *testing.T) {
	for _, arrived := range []string{"Key,Summary\r\n1,a\r\n", "Summary\nToday\n\nKey,Summary\n1,a\n"} {
		pipe := io.MultiReader(strings.NewReader(arrived), stalledPipe{t: t})
		reader, err := NewReader(pipe, Options{Needed: []string{"summary"}, IsPipe: true})
		if err != nil {
			t.Fatal(err)
		}
		if row, _ := reader.Next(); string(row.Field("summary")) != `"a"` {
			t.Errorf("%q gives %s", arrived, row.Fields)
		}
	}
}

func TestNamesOfColumns(t *testing.T) {
	const content = "summary,Summary,summary,\"Title\n (short)\",Due  date\na,b,c,d,e\n"
	for name, want := range map[string]string{
		"summary":         `"a"`,
		"Summary":         `"b"`,
		"summary_2":       `"b"`,
		"summary_3":       `"c"`,
		"Title (short)":   `"d"`,
		"Title\n (short)": `"d"`,
		"due_date":        `"e"`,
		"due__date":       `"e"`,
	} {
		reader, err := NewReader(strings.NewReader(content), Options{Needed: []string{name}})
		if err != nil {
			t.Fatal(err)
		}
		if row, _ := reader.Next(); string(row.Field(name)) != want {
			t.Errorf("%q is %s, want %s", name, row.Field(name), want)
		}
	}
}
