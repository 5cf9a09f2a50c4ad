# The image holds no PostgreSQL: set BRIDGE_DATABASE_URL, as compose.yaml does.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/bridge ./cmd/bridge \
    && go run ./packaging /out

# The speech engine needs glibc and libstdc++, which rules out Alpine and an empty image.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates espeak-ng libstdc++6 fonts-dejavu-core fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home bridge
COPY --from=build /out/bridge /usr/local/bin/
COPY --from=build /src/LICENSE /out/THIRD_PARTY.txt /usr/share/doc/bridge/
USER bridge
WORKDIR /home/bridge
VOLUME /home/bridge
ENV BRIDGE_HTTP_LISTEN=0.0.0.0:8470
EXPOSE 8470
ENTRYPOINT ["bridge"]
CMD ["serve"]
