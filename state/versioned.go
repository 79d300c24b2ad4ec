package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Errors of Load, for a file that exists and cannot be used.
var (
	// ErrDamaged means that the file is not what Save wrote.
	ErrDamaged = errors.New("the file is damaged")
	// ErrFormat means that another version of splitter wrote the file.
	ErrFormat = errors.New("unknown file format")
)

type envelope[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Save writes value as JSON under its format version. Equal values give equal bytes.
func Save[T any](ctx context.Context, s Store, name string, version int, value T) error {
	data, err := encode(version, value)
	if err != nil {
		return fmt.Errorf("save %s in %s: %w", name, s.Location(), err)
	}
	return s.Write(ctx, name, data)
}

// Load reads what Save wrote with the same version. A file that was never saved is fs.ErrNotExist.
func Load[T any](ctx context.Context, s Store, name string, version int) (T, error) {
	var none T
	data, err := s.Read(ctx, name)
	if err != nil {
		return none, err
	}
	value, err := decode[T](data, version)
	if err != nil {
		return none, fmt.Errorf("read %s in %s: %w", name, s.Location(), err)
	}
	return value, nil
}

func encode[T any](version int, value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(envelope[T]{Format: version, Data: value})
	return out.Bytes(), err
}

func decode[T any](data []byte, version int) (T, error) {
	var value T
	var file envelope[json.RawMessage]
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	switch {
	case err != nil:
	case file.Format == 0:
		err = errors.New(`it has no "format"`)
	case file.Format != version:
		return value, fmt.Errorf("%w %d, where this splitter reads %d: use the version of splitter that wrote it",
			ErrFormat, file.Format, version)
	case file.Data == nil, string(file.Data) == "null" && !isCollection[T]():
		err = errors.New(`it has no "data"`)
	default:
		err = json.Unmarshal(file.Data, &value)
	}
	if err != nil {
		var none T
		return none, fmt.Errorf("%w (%w): restore it from a copy or, if no run is under way, remove it and plan again", ErrDamaged, err)
	}
	return value, nil
}

// isCollection reports whether null is how an empty T is saved.
func isCollection[T any]() bool {
	kind := reflect.TypeFor[T]().Kind()
	return kind == reflect.Slice || kind == reflect.Map
}
