package cfn

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on any document that we read. Each is far above what CloudFormation accepts.
const (
	MaxBytes     = 20 << 20
	MaxDepth     = 200
	MaxResources = 20_000
	// MaxNodes bounds what YAML aliases and Fn::ForEach may multiply a document to.
	MaxNodes = 2_000_000
	// MaxValueBytes bounds the text that one function may give.
	MaxValueBytes = 2 << 20
)

// weight is what a text counts as against MaxNodes, so that copies of a long one cannot go unbounded.
func weight(text string) int { return len(text) / 32 }

// Format is the syntax of a document.
type Format string

// The formats. Each is also the extension of the files that we write in it.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Error is a fault at a line of a document. Line is 0 when the fault is in the whole.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Errorf makes an Error.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// InFile names the document that err came from, as in "name:12: message".
func InFile(name string, err error) error {
	if at := (*Error)(nil); errors.As(err, &at) && at.Line > 0 && err.Error() == at.Error() {
		return fmt.Errorf("%s:%d: %w", name, at.Line, &Error{Message: at.Message})
	}
	return fmt.Errorf("%s: %w", name, err)
}

// ReadText reads a user's file as text with plain newlines.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	if len(data) > MaxBytes {
		return "", InFile(path, errTooLarge())
	}
	return normalize(string(data)), nil
}

func normalize(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\r", "\n")
}

func errTooLarge() error {
	return Errorf(0, "the file is larger than the limit of %d MB", MaxBytes>>20)
}

func errTooDeep(line int) error {
	return Errorf(line, "values are nested deeper than the limit of %d levels", MaxDepth)
}

// ParseDocument reads any JSON or YAML document. An empty one is a Null node.
func ParseDocument(text string) (*Node, error) {
	root, _, err := parseDocument(text)
	return root, err
}

func parseDocument(text string) (*Node, style, error) {
	if len(text) > MaxBytes {
		return nil, style{}, errTooLarge()
	}
	text = normalize(text)
	if err := checkEncoding(text); err != nil {
		return nil, style{}, err
	}
	if start := strings.TrimLeft(text, " \t\n"); start == "" || !strings.ContainsAny(start[:1], "{[/") {
		return parseYAML(text)
	}
	standard, invalid := standardJSON(text)
	if invalid == nil {
		return parseJSON(standard)
	}
	// YAML may open with a brace too, but a broken file that does is far more often JSON.
	if root, s, err := parseYAML(text); err == nil && !isJSONLike(text) {
		return root, s, nil
	}
	return nil, style{}, invalid
}

// isJSONLike reports whether the first key is in double quotes, or the document is a list.
func isJSONLike(text string) bool {
	text = strings.TrimLeft(text, " \t\n")
	return !strings.HasPrefix(text, "{") || strings.HasPrefix(strings.TrimLeft(text[1:], " \t\n"), `"`)
}

func checkEncoding(text string) error {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	for i, r := range text {
		if r == 0 || r == '\ufffd' && !strings.HasPrefix(text[i:], "\ufffd") {
			return Errorf(1+strings.Count(text[:i], "\n"), "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return nil
}

// checkKeys refuses a key that appears twice, since readers disagree on which one counts.
func checkKeys(fields []Field) error {
	if len(fields) < 2 {
		return nil
	}
	seen := make(map[string]int, min(len(fields), 8))
	for _, f := range fields {
		if line, twice := seen[f.Key]; twice {
			return Errorf(f.Line, "duplicate key %q, first used on line %d; remove or rename one", f.Key, line)
		}
		seen[f.Key] = f.Line
	}
	return nil
}

// ReadDocument reads a file of JSON or YAML that is no template.
func ReadDocument(path string) (*Node, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	document, err := ParseDocument(text)
	if err != nil {
		return nil, InFile(path, err)
	}
	return document, nil
}
