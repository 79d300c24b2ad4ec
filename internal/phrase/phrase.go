// Package phrase words the counts and lists in messages.
package phrase

import (
	"fmt"
	"strings"
)

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins up to ten names, and counts the rest.
func List(names []string) string { return joinFirst(10, names) }

// ShortList joins up to five names, and counts the rest.
func ShortList(names []string) string { return joinFirst(5, names) }

func joinFirst(most int, names []string) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
