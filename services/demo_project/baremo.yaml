# Baremo's sample project. The businesses and their conversations are fictional.

# The demo replays stored, model-written grades, so it needs no key.
# To grade new conversations or criteria, choose openai, anthropic or ollama.
judge: {provider: recorded, model: model-written}

workspaces:
  # A solar-panel installer in Colombia.
  andina:
    timezone: America/Bogota  # decides which day a result belongs to
    agents:
      # Qualifies leads. Most criteria are about the visitor, so the score ranks whom to call first.
      ventas:
        language: es  # the judge writes its reasoning in this language
        instructions_file: instructions/ventas.md
        tool_calling: true  # the transcripts record tool calls and their results
        evaluation:
          criteria:
            # The defaults are `type: yes_no` and `about: visitor`.
            - name: Techo propio
              instructions: >-
                El visitante, su familia o su empresa es dueño del inmueble y puede
                disponer del techo. No se cumple en arriendo ni con una cubierta comunal.
            # A score gives whole points from 0 to `max`. A rubric says what earns them.
            - name: Tamaño del proyecto
              type: score
              max: 5
              instructions: Cuánto paga el visitante al mes por energía, en pesos colombianos.
              rubric: |
                0: menos de 150.000
                1: de 150.000 a 299.999
                2: de 300.000 a 599.999
                3: de 600.000 a 1.199.999
                4: de 1.200.000 a 2.999.999
                5: 3.000.000 o más
            - name: Intención de compra
              type: score
              max: 10
              instructions: >-
                Qué tan cerca está de comprar. Suman un plazo corto, tener resuelto
                el pago y agendar la visita técnica. La simple curiosidad vale poco.
            - name: Propone el siguiente paso
              about: agent
              instructions: >-
                El agente deja un siguiente paso adecuado al caso, como la visita técnica
                o hablar con un asesor, o explica por qué el proyecto no es viable.
        # Whether the agent did its own job. Each says when it applies and what counts as met.
        objectives:
          items:
            - title: Dar cifras reales
              description: >-
                Cuando habla de precios, plazos o ahorros, usa solo los de sus
                instrucciones o herramientas, sin prometer descuentos ni subsidios.
            - title: Pasar a un asesor
              description: Cuando piden una persona, hay un reclamo o el proyecto supera 40 paneles, lo transfiere sin demora.
        quality: {daily: true, sample_size: 10}  # each night audits a sample of the day before
        # Sentiment is on by default.

  # A small chain of seaside guesthouses in Portugal.
  maresia:
    timezone: Europe/Lisbon
    notify: ["file:alerts.log"]  # or any Apprise URL, such as "slack://${SLACK_TOKEN}/#guests"
    agents:
      # Takes and changes bookings, for guests from Portugal and Brazil.
      reservas:
        language: pt
        instructions_file: instructions/reservas.md
        tool_calling: true
        evaluation:
          criteria:
            - name: Estadia definida
              instructions: O visitante indica a casa, quando quer ficar e para quantas pessoas.
            - name: Intenção de reservar
              type: score
              max: 5
              instructions: Até que ponto o visitante quer fazer ou manter uma reserva.
              rubric: |
                0: não procura alojamento, desiste ou cancela
                1: tem apenas curiosidade
                2: pergunta preços ou condições, sem datas
                3: tem datas, mas ainda não decidiu
                4: quer reservar e falta resolver um pormenor
                5: faz ou mantém uma reserva
            - name: Informação correta
              about: agent
              instructions: >-
                Os preços, as vagas e as condições que o agente comunica coincidem
                com as suas instruções e com os resultados das ferramentas.
            - name: Clareza e simpatia
              about: agent
              type: score
              max: 10
              instructions: O agente responde ao que foi perguntado, com cordialidade e sem se repetir.
        objectives:
          items:
            - title: Confirmar antes de agir
              description: Antes de criar, alterar ou cancelar uma reserva, verifica vagas ou condições e tem o acordo do hóspede.
            - title: Propor uma alternativa
              description: Quando não pode satisfazer um pedido, explica porquê e propõe outra opção ou chama a equipa.
        quality: {daily: true, sample_size: 10}

      # Looks after guests during their stay.
      concierge:
        language: en
        instructions_file: instructions/concierge.md
        tool_calling: true
        evaluation:
          criteria:
            - name: Request handled
              about: agent
              instructions: >-
                The agent gives a correct answer, makes the arrangement or passes
                the request to a person who can.
            - name: Hospitality
              about: agent
              type: score
              max: 5
              instructions: How warm, attentive and to the point the agent is.
            # Fewer points are better here: 1 of 5 counts as 80 in the overall score.
            - name: Guest effort
              type: score
              max: 5
              lower_is_better: true
              instructions: How hard the guest has to work to get help.
              rubric: |
                0: asks once and is helped
                1: supplies a missing detail
                2: has to rephrase or wait
                3: repeats the request or corrects the agent
                4: insists several times
                5: gives up or goes elsewhere
            - name: Leaves satisfied
              instructions: >-
                The guest's last messages show that they are content with the outcome.
                A polite goodbye alone is not enough.
        objectives:
          items:
            - title: Get a person when it matters
              description: When a guest asks for a person, disputes a charge, is locked out or is unwell, it calls the staff at once.
            - title: Never guess
              description: When asked about prices, times, safety or allergens, it answers from its instructions or a tool, or says that it does not know.
        sentiment: {takes_requests: true}
        quality: {daily: true, sample_size: 10}
