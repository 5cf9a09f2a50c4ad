package discord

import "sync"

// lanes runs jobs in order within a lane, and lanes side by side. Adding a job never blocks.
type lanes struct {
	mu      sync.Mutex
	waiting map[lane][]func()
	running sync.WaitGroup
}

// lane holds the messages of one server, or the direct messages or interactions of one person.
type lane struct {
	owner        snowflake
	interactions bool
}

func (l *lanes) add(name lane, job func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs, busy := l.waiting[name]
	l.waiting[name] = append(jobs, job)
	if !busy {
		l.running.Go(func() {
			for job := l.next(name); job != nil; job = l.next(name) {
				job()
			}
		})
	}
}

func (l *lanes) next(name lane) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := l.waiting[name]
	if len(jobs) == 0 {
		delete(l.waiting, name)
		return nil
	}
	l.waiting[name] = jobs[1:]
	return jobs[0]
}

// aside runs a job that needs no order.
func (l *lanes) aside(job func()) { l.running.Go(job) }

func (l *lanes) wait() { l.running.Wait() }
