package sqlsource

import "time"

// instants returns, by their text, the statement's values that are times with a zone.
func (j *job) instants() (instants map[string]time.Time) {
	if !j.driver.Dialect.DropsZones {
		return nil
	}
	texts := j.verdict.Times(j.request.Params)
	for i, declared := range j.types[:min(len(j.types), len(j.request.Params))] {
		if declared == ZonedTimestamp {
			texts = append(texts, j.request.Params[i].Text)
		}
	}
	for _, text := range texts {
		if at, zoned, _ := parseTime("timestamp", text); zoned {
			if instants == nil {
				instants = map[string]time.Time{}
			}
			instants[text] = at
		}
	}
	return instants
}
