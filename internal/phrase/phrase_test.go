package phrase

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	names := strings.Fields("a b c d e f g h i j k l")
	for _, c := range []struct{ got, want string }{
		{Count(0, "link"), "0 links"},
		{Count(1, "link"), "1 link"},
		{ShortList(names[:5]), "a, b, c, d, e"},
		{ShortList(names[:6]), "a, b, c, d, e and 1 more"},
		{List(names), "a, b, c, d, e, f, g, h, i, j and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
