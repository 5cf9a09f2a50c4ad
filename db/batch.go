package db

import (
	"reflect"

	"github.com/jackc/pgx/v5"

	"bridge/internal/message"
)

// Batch collects queries for one round trip; see [Tx.Next] and [Tx.AtCommit]. It has only the queries
// on the path from a message to its answer. Each method queues the query of the same name in [Queries],
// and a result is stored through its pointer when the batch is sent.
type Batch struct{ queries pgx.Batch }

func (b *Batch) queue(sql string, args ...any) *pgx.QueuedQuery {
	return b.queries.Queue(sql, cleanArgs(args)...)
}

// argsOf returns the fields of one of sqlc's Params structs, which are in the order of the query's arguments.
func argsOf(params any) (args []any) {
	for _, field := range reflect.ValueOf(params).Fields() {
		args = append(args, field.Interface())
	}
	return args
}

func scanInto(targets ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(targets...) }
}

// SaveCursor queues [Queries.SaveCursor].
func (b *Batch) SaveCursor(channel, name, value string) { b.queue(saveCursor, channel, name, value) }

// TakeInbound queues [Queries.TakeInbound].
func (b *Batch) TakeInbound(id int64) { b.queue(takeInbound, id) }

// QueueOutbound queues [Queries.QueueOutbound].
func (b *Batch) QueueOutbound(arg QueueOutboundParams) { b.queue(queueOutbound, argsOf(arg)...) }

// CreateTurn queues [Queries.CreateTurn].
func (b *Batch) CreateTurn(arg CreateTurnParams, id *int64) {
	b.queue(createTurn, argsOf(arg)...).QueryRow(scanInto(id))
}

// UpdateTurn queues [Queries.UpdateTurn].
func (b *Batch) UpdateTurn(arg UpdateTurnParams) { b.queue(updateTurn, argsOf(arg)...) }

// AppendMessage queues [Queries.AppendMessage].
func (b *Batch) AppendMessage(arg AppendMessageParams) { b.queue(appendMessage, argsOf(arg)...) }

// AdvanceHead queues [Queries.AdvanceHead].
func (b *Batch) AdvanceHead(arg AdvanceHeadParams, head **int64) {
	b.queue(advanceHead, argsOf(arg)...).QueryRow(scanInto(head))
}

// RecordUsage queues [Queries.RecordUsage].
func (b *Batch) RecordUsage(arg RecordUsageParams) { b.queue(recordUsage, argsOf(arg)...) }

// SaveSentRequest queues [Queries.SaveSentRequest].
func (b *Batch) SaveSentRequest(opening string, account []byte, dialog int64) {
	b.queue(saveSentRequest, opening, account, dialog)
}

// ReleaseAttachments queues [Queries.ReleaseAttachments].
func (b *Batch) ReleaseAttachments(seconds float64) { b.queue(releaseAttachments, seconds) }

// FinishOutbound queues [Queries.FinishOutbound].
func (b *Batch) FinishOutbound(reply message.Reply, lastSent string, id int64) {
	b.queue(finishOutbound, reply, lastSent, id)
}

// ClearFailures queues [Queries.ClearFailures].
func (b *Batch) ClearFailures(kind string, key int64) { b.queue(clearFailures, kind, key) }

// HoldClaim queues [Queries.HoldClaim].
func (b *Batch) HoldClaim(arg HoldClaimParams, wakes *int64) {
	b.queue(holdClaim, argsOf(arg)...).QueryRow(scanInto(wakes))
}

// TakeClaim queues [Queries.TakeClaim]. It leaves taken as it is if the claim cannot be taken.
func (b *Batch) TakeClaim(arg TakeClaimParams, taken *Claim) {
	b.queue(takeClaim, argsOf(arg)...).Query(func(rows pgx.Rows) (err error) {
		if rows.Next() {
			*taken, err = pgx.RowToStructByPos[Claim](rows)
		}
		return err
	})
}
