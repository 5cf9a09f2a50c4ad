version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: db/query
    gen:
      go:
        package: db
        out: db
        sql_package: pgx/v5
        output_db_file_name: sqlc.go
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        query_parameter_limit: 3
        rename:
          inbox: Inbound
          outbox: Outbound
          channel_health: ChannelHealth
          desk_reply: HTTPReply
        overrides:
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { type: time.Time, pointer: true } }
          - { column: inbox.message, go_type: bridge/internal/message.Message }
          - { column: inbox.prepared, go_type: { type: Prepared } }
          - { column: channel_health.state, go_type: bridge/internal/message.State }
          - { column: outbox.reply, go_type: bridge/internal/message.Reply }
          - { column: desk_replies.reply, go_type: bridge/internal/message.Reply }
          - { column: workspaces.variables, go_type: { type: Variables } }
          - { column: dialogs.variables, go_type: { type: Variables } }
          - { column: messages.summary, go_type: { type: Summary, pointer: true } }
          - { column: calls.preview, go_type: { type: Preview } }
