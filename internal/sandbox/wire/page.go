package wire

import (
	"strconv"
	"strings"
)

const tokenPrefix = "from-"

// Page returns up to size items from where token points, and the token of the next page, if any.
func Page[T any](items []T, token string, size int) (page []T, next string, err error) {
	start := 0
	if token != "" {
		offset, ours := strings.CutPrefix(token, tokenPrefix)
		if start, err = strconv.Atoi(offset); err != nil || !ours || start < 0 {
			return nil, "", Refuse("ValidationError", "Invalid NextToken")
		}
	}
	start = min(start, len(items))
	end := min(start+size, len(items))
	if end < len(items) {
		next = tokenPrefix + strconv.Itoa(end)
	}
	return items[start:end], next, nil
}
