package when

import (
	"strings"
	"time"

	"bridge/internal/civil"
)

// namedZone reads "EST", "UTC+3", "Europe/Berlin", "Berlin time", "по Москве" or "北京时间".
func (r *reader) namedZone() bool {
	was := r.next
	var name string
	switch {
	case r.take("utc"):
		if r.sees("plus|dash", "number|clock") && !r.sees("dash", "number|clock", "am|pm") {
			r.offset()
		} else {
			r.setZone(time.UTC)
		}
		r.take("time")
		return true
	case r.take("zone"):
		name = r.source[r.got[0].from:r.got[0].to]
	case r.take("per?", "time?", "place", "time?"):
		name = r.got[2].written
		r.loose = r.loose || r.next == was+1
		// One abbreviation can name several zones, and then the person's own is meant.
		if own, _ := r.now.Zone(); strings.EqualFold(own, r.source[r.got[2].from:r.got[2].to]) {
			r.setZone(r.now.Location())
			return true
		}
	case r.take("text", "text?", "time"):
		name = r.got[0].written + " " + r.got[1].written
	case r.start.timed && r.take("text", "text?") && isCity(r.got[0].written+" "+r.got[1].written):
		name, r.loose = r.got[0].written+" "+r.got[1].written, true
	default:
		r.next = was
		return false
	}
	zone, err := civil.FindZone(name)
	if err != nil {
		r.next = was
		return false
	}
	r.setZone(zone)
	return true
}

// isCity reports whether words name a zone by themselves. Islands do not, since they have names like Wake and Easter.
func isCity(words string) bool {
	zone, err := civil.FindZone(words)
	if err != nil {
		return false
	}
	region, _, _ := strings.Cut(zone.String(), "/")
	return region != "Pacific" && region != "Indian"
}

// offset reads "+3", "-05:00" or "+0530".
func (r *reader) offset() {
	r.take("plus|dash", "number|clock")
	f := r.got[1].figures()
	if r.got[1].digits() == 4 {
		f[0], f[1] = f[0]/100, f[0]%100
	}
	if f[0] > 14 || f[1] > 59 {
		r.refuse(notUnderstood(r.source[r.got[0].from:]))
	}
	seconds := f[0]*3600 + f[1]*60
	if r.got[0].is("dash") {
		seconds = -seconds
	}
	r.setZone(time.FixedZone("", seconds))
}

// setZone takes a zone. It may be named twice, as on both ends of a range, if the names agree.
func (r *reader) setZone(zone *time.Location) {
	if r.zone != nil && !sameClocks(r.zone, zone, r.now) {
		r.refuse(r.twoTimes())
	}
	r.zone = zone
}

// sameClocks reports whether two zones show the same time all through the year that follows now.
func sameClocks(a, b *time.Location, now time.Time) bool {
	for days := range 366 {
		if t := now.Add(time.Duration(days) * day); clockOf(t.In(a)) != clockOf(t.In(b)) {
			return false
		}
	}
	return true
}
