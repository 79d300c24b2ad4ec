package state

import (
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"
)

func TestSaveIsPlainAndOrdered(t *testing.T) {
	s, value := open(t, t.TempDir(), nil), map[string]string{"b": "<&>", "a": "é"}
	if _, err := Load[int](t.Context(), s, "plan.json", 3); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before saving: %v", err)
	}
	must(t, Save(t.Context(), s, "plan.json", 3, value))
	const want = "{\n  \"format\": 3,\n  \"data\": {\n    \"a\": \"é\",\n    \"b\": \"<&>\"\n  }\n}\n"
	if got, _ := s.Read(t.Context(), "plan.json"); string(got) != want {
		t.Errorf("saved %s", got)
	}
	for _, text := range []string{want, "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n")} {
		must(t, s.Write(t.Context(), "plan.json", []byte(text)))
		if got, err := Load[map[string]string](t.Context(), s, "plan.json", 3); err != nil || !maps.Equal(got, value) {
			t.Errorf("loaded %v, %v", got, err)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	s := open(t, t.TempDir(), nil)
	for text, want := range map[string]error{
		``:                               ErrDamaged,
		`null`:                           ErrDamaged,
		`{"format": 1, "data": [1`:       ErrDamaged,
		`{"format": 1, "data": [1]} {}`:  ErrDamaged,
		`{"format": 1, "data": "text"}`:  ErrDamaged,
		`{"format": 1, "data": null}`:    ErrDamaged,
		`{"format": 1}`:                  ErrDamaged,
		`{"data": [1]}`:                  ErrDamaged,
		`{"format": 2, "data": "other"}`: ErrFormat,
	} {
		must(t, s.Write(t.Context(), "plan.json", []byte(text)))
		got, err := Load[*[]int](t.Context(), s, "plan.json", 1)
		if got != nil || !errors.Is(err, want) || !strings.Contains(err.Error(), "plan.json in "+s.Location()) {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(`{"format": 1, "data": {"a": "b"}}`))
	f.Add([]byte("\ufeff{\"format\": 2}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := open(t, "s3://team", &memory{})
		must(t, s.Write(t.Context(), "file", data))
		first, err := Load[map[string]string](t.Context(), s, "file", 1)
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrFormat) {
			return
		}
		must(t, err)
		must(t, Save(t.Context(), s, "file", 1, first))
		if second, err := Load[map[string]string](t.Context(), s, "file", 1); err != nil || !maps.Equal(first, second) {
			t.Errorf("%v came back as %v, %v", first, second, err)
		}
	})
}
