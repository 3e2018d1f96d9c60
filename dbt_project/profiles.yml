# Baremo sets these variables from its database URL. TLS settings reach the driver as PG* variables.
baremo:
  target: warehouse
  outputs:
    warehouse:
      type: postgres
      host: "{{ env_var('BAREMO_DBT_HOST', '127.0.0.1') }}"
      port: "{{ env_var('BAREMO_DBT_PORT', '5432') | as_number }}"
      user: "{{ env_var('BAREMO_DBT_USER', 'baremo') }}"
      password: "{{ env_var('DBT_ENV_SECRET_BAREMO_PASSWORD', '') }}"
      dbname: "{{ env_var('BAREMO_DBT_DATABASE', 'baremo') }}"
      schema: baremo_analytics
      threads: 2
