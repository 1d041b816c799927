services:
  gazeserver:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    hostname: gazeserver
    restart: unless-stopped
    stop_grace_period: 15s # time to finish the recordings
    ports:
      - "5590:5590"
      - "127.0.0.1:5591:5591" # the monitor, for this machine only
    environment:
      # Nothing is recorded unless asked for: RECORD=1 docker compose up
      GAZESERVER_RECORD: ${RECORD:+/state/recordings}
    volumes:
      - state:/state
      - recordings:/state/recordings
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g

volumes:
  recordings:
  state:
