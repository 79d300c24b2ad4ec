package inventory

import (
	"strconv"
	"strings"
)

// Annotation writes a finding as a workflow command of GitHub Actions, on one line whatever its text.
func (f Finding) Annotation() string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	place := ""
	if f.File != "" {
		place = "file=" + property.Replace(f.File) + ",line=" + strconv.Itoa(max(1, f.Line)) + ","
	}
	return "::" + string(f.Level) + " " + place + "title=" + property.Replace(f.Title) + "::" + data.Replace(f.Message)
}
