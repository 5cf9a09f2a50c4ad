package discord

import (
	"strconv"
	"time"

	"bridge/channels"
)

// snowflake is one of Discord's ids. It begins with the time of its making, so ids order
// messages across all chats, and a time can stand in for one.
type snowflake uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// snowflakeAt is the greatest id that can have been made by t.
func snowflakeAt(t time.Time) snowflake {
	return snowflake(max(t.UnixMilli()-epochMillis, 0)+1)<<timeShift - 1
}

func parseSnowflake(s string) (snowflake, error) {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil {
		return 0, &channels.Refused{Reason: strconv.Quote(s) + " is not a Discord id"}
	}
	return snowflake(n), nil
}

func (s snowflake) time() time.Time { return time.UnixMilli(int64(s>>timeShift) + epochMillis) }

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }

func (s snowflake) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *snowflake) UnmarshalText(text []byte) (err error) {
	*s, err = parseSnowflake(string(text))
	return err
}
