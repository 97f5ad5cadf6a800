package text

import "testing"

func TestControlCharactersStayText(t *testing.T) {
	if got, want := Line("a\x1b[2J\n\u202eé'"), `a\x1b[2J\n\u202eé'`; got != want {
		t.Errorf("Line = %s, want %s", got, want)
	}
	if got, want := Block("a\r\nb"), "a\\r\nb"; got != want {
		t.Errorf("Block = %q, want %q", got, want)
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"Minimum", "Maximum", "MaxItems"}
	for word, want := range map[string]string{"Maximun": "Maximum", "maxitems": "MaxItems", "Pattern": ""} {
		if got, _ := Nearest(word, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
