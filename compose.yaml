services:
  chemoserve:
    build: .
    image: chemoserve
    restart: unless-stopped
    init: true
    ports:
      - "127.0.0.1:8000:8000" # other machines reach it through a proxy that adds TLS; see docs/deployment.md
    environment:
      CHEMOSERVE_ADMIN_KEY: # left unset, the first start makes one in /data/admin.key
      CHEMOSERVE_WORKERS:
      CHEMOSERVE_DEMO:
    volumes:
      - data:/data

volumes:
  data:
