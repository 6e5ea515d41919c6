# What users say to the mail assistant, as hassil data. It is model-written, with the train part of
# MASSIVE as evidence. The first sentence that matches wins. See docs/languages.md.
language: fi

states:
  - &free {state: [browsing, reading, confirming, choosing, spelling, reviewing]}
  - &asked {state: [confirming, reviewing]}
  - &choosing {state: [choosing]}
  - &spelling {state: [spelling]}
  - &dictating {state: [dictating]}
  - &reviewing {state: [reviewing]}
  - &listening {state: [browsing, reading, choosing, spelling]}

skip_words: [kiitos, kiitti, ole hyvä, ole hyvä ja, voitko, voisitko, voisiks, voiks, viitsitkö, haluan,
  haluaisin, haluun, haluisin, mä, minä, sä, sinä, nyt, vaan, vain, hei, olly, okei, "no", niinku, tuota,
  tota, öö, ää, hmm, siis, sitten, sit, minulle, mulle, vielä, myös]

# These are never part of a name. Nor are the words of the closed lists.
stop_words: >-
  <mail> <mails> <to_mail> <of_mail> minä mä minun mun minulle mulle minulla mulla minulta multa sinä
  sä sinulle sulle sinulta hän hänelle häneltä hänen heille se sen sitä siihen siitä sille siltä tämä
  tämän tätä tähän tästä tälle tältä tää tän tuo tuon tuota tuohon tuosta toi ton tohon ne ja tai mutta
  että jos kun ei en älä on onko onks oli oliko ole olen olenko joka jonka jossa mikä mitä kuka keneltä
  kenelle milloin kyllä joo juu lue lukea poista poistaa vastaa vastata lähetä lähettää välitä kirjoita
  näytä avaa etsi hae tarkista merkitse tullut tuli tuliko saanut yhtään mitään jotain jotakin joku
  uudestaan uudelleen eteenpäin edelleen takaisin pois koskien liittyen aiheesta kiitos eiku eikun
  anteeksi tarkoitan postilaatikosta päivältä viikolta tunnilta ajalta kaikille lähtien alkaen jälkeen siis ääneen

lists:
  name: {wildcard: true, most: 2}
  owner: {wildcard: true, most: 2, ending: "n", form: genitive}
  source: {wildcard: true, most: 2, ending: "lt[aä]", form: ablative}
  target: {wildcard: true, most: 2, ending: "lle", form: allative}
  matter: {wildcard: true, most: 2, ending: "st[aä]", form: elative}
  topic: {wildcard: true}
  text: {wildcard: true}
  letters: {wildcard: true}
  address: {wildcard: true, pattern: '\S+@\S+|((?<= )\S+ )?(\w |\S+ (piste|alaviiva|viiva) ){0,40}\S+ (ät|at|miukumauku) (\S+ ){1,16}piste (\w ){0,5}\S+( piste \S+)*'}
  date:
    values:
      - {in: "(tänään|tänää|tältä päivältä|tämän päivän|tän päivän|tämänpäiväi(nen|set|seen)|tänä aamuna|tästä päivästä)", out: today}
      - {in: "(eilen|eiliseltä|eilinen|eiliset|eilisen|eiliseen|eilistä|eilisiä|eilisestä)", out: yesterday}
      - {in: "(toissa päivänä|toissapäivänä|toissapäivältä|toissapäiväi(nen|set)|(kaksi|2) päivää sitten)", out: 2 days ago}
      - {in: "(kolme|3) päivää sitten", out: 3 days ago}
      - {in: "(neljä|4) päivää sitten", out: 4 days ago}
      - {in: "(viisi|5) päivää sitten", out: 5 days ago}
      - {in: "(viime päivinä|viime päiviltä|(parin|muutaman) [viime] päivän (aikana|ajalta))", out: last 3 days}
      - {in: "(viikon (sisällä|aikana|ajalta))", out: last 7 days}
      - {in: "[viime] maanantai(na|lta|n|sta|nen|set)", out: monday}
      - {in: "[viime] tiistai(na|lta|n|sta|nen|set)", out: tuesday}
      - {in: "[viime] keskiviik(kona|olta|on|osta|koinen|koiset)", out: wednesday}
      - {in: "[viime] torstai(na|lta|n|sta|nen|set)", out: thursday}
      - {in: "[viime] perjantai(na|lta|n|sta|nen|set)", out: friday}
      - {in: "[viime] lauantai(na|lta|n|sta|nen|set)", out: saturday}
      - {in: "[viime] sunnuntai(na|lta|n|sta|nen|set)", out: sunday}
      - {in: "(tällä viikolla|tältä viikolta|tämän viikon|tän viikon)", out: this week}
      - {in: "(viime viiko(lla|lta|n|sta)|viimeviikkoi(nen|set))", out: last week}
      - {in: "(tässä kuussa|tältä kuulta|tämän kuun)", out: this month}
      - {in: "viime kuu(ssa|lta|n|sta)", out: last month}
  position:
    values:
      - {in: "(ensimmäi(nen|sen|stä|seen|sestä)|eka|ekan|ekaa|ekaan|ykkönen)", out: "1"}
      - {in: "(toi(nen|sen|sta|seen|sesta)|toka|tokan|tokaa|tokaan|kakkonen)", out: "2"}
      - {in: "(kolma(s|nnen|tta|nteen|nnesta)|kolmonen)", out: "3"}
      - {in: "(neljä(s|nnen|ttä|nteen|nnestä)|nelonen)", out: "4"}
      - {in: "(viide(s|nnen|ttä|nteen|nnestä)|vitonen)", out: "5"}
      - {in: "kuude(s|nnen|tta|nteen)", out: "6"}
      - {in: "seitsemä(s|nnen|ttä|nteen)", out: "7"}
      - {in: "kahdeksa(s|nnen|tta|nteen)", out: "8"}
      - {in: "yhdeksä(s|nnen|ttä|nteen)", out: "9"}
      - {in: "kymmene(s|nnen|ttä|nteen)", out: "10"}
      - {in: "(viimei(nen|sen|stä|seen|sestä)|vika|vikan|vikaan)", out: last}
      - {in: "(uusi|viimeisi|tuorei)(n|mman|mmän|mpaan|mpään)", out: newest}
      - {in: "vanhi(n|mman|mpaan)", out: oldest}
      - {in: "seuraava[n|a|an|sta|lle]", out: next}
      - {in: "edelli(nen|sen|stä|seen|sestä|selle)", out: previous}
  number:
    values:
      - {in: "(yksi|yks|1)", out: "1"}
      - {in: "(kaksi|kaks|2)", out: "2"}
      - {in: "(kolme|3)", out: "3"}
      - {in: "(neljä|4)", out: "4"}
      - {in: "(viisi|viis|5)", out: "5"}
      - {in: "(kuusi|kuus|6)", out: "6"}
      - {in: "(seitsemän|7)", out: "7"}
      - {in: "(kahdeksan|8)", out: "8"}
      - {in: "(yhdeksän|9)", out: "9"}
      - {in: "(kymmenen|10)", out: "10"}
      - {in: "(yksitoista|11)", out: "11"}
      - {in: "(kaksitoista|12)", out: "12"}
  folder:
    values:
      - {in: "(saapune(et|issa|ista)|postilaatik(ko|koni|ossa|ossani|on)|inbox[i|issa])", out: inbox}
      - {in: "(roskakori[ssa|sta|n]|roskis|roskikse(ssa|sta)|poistetu(t|issa|ista))", out: trash}
      - {in: "luonnoks(et|eni|issa|ista)", out: drafts}
      - {in: "lähetety(t|issä|istä)", out: sent}
      - {in: "arkisto[ssa|sta]", out: archive}
      - {in: "roskapostikansio[ssa|sta]", out: junk}
  status:
    values:
      - {in: "(lukemat(on|tomat|tomia|onta|toman)|uudet|uusia|uutta|uusi|uuden|avaamattom(at|ia))", out: unread}
  flag:
    values:
      - {in: "(lukemattomaksi|lukemattomiksi|lukemattomaks|lukemattomana|uudeksi)", out: unread}
      - {in: "(luetuksi|luetuiksi|luetuks|luettuna|luettu)", out: read}
      - {in: "(tärkeäksi|tärkeiksi|tärkeeks|tähdellä)", out: flagged}
      - {in: "(tavalliseksi|ei tärkeäksi)", out: unflagged}
  count:
    values: [{in: "([kuinka|miten] monta|montako|montaks|kuinka paljon|paljonko|laske)", out: "yes"}]
  every:
    values: [{in: "(kaikki|molemmat)", out: "yes"}]
  action:
    values:
      - {in: "(lähetä|välitä)", out: send}
      - {in: "(poista|tuhoa|hylkää)", out: delete}
      - {in: tallenna, out: save}
      - {in: lue, out: read}
  part:
    values:
      - {in: "(teksti|tekstiä|sisältö)", out: body}
      - {in: "(vastaanottaja[a]|osoite|osoitetta)", out: recipient}
      - {in: "(aihe|aihetta|otsikko[a])", out: subject}

expansion_rules:
  noun: "(viesti|viesti|sähköposti|sähköposti|sähköpostiviesti|meili|maili|posti)"
  mail: "<noun>[n|ni]"
  to_mail: "<noun>in"
  of_mail: "<noun>(sta|stä|ssa|ssä)"
  mails: "(<noun>(t|a|ä|ni)|viestejä|sähköposteja|sähköpostiviestejä|meilejä|maileja|posteja)"
  this: "(se|sen|tämä|tämän|tää|tän|tuo|tuon|toi|ton)"
  who: "({source:sender}|{source:sender}|osoitteesta {address:sender})"
  when: "({date}|{date}|{date:since} (lähtien|alkaen|jälkeen))"
  about: "({matter:topic}|{matter:topic}|(aiheesta|koskien|joka koskee|otsikolla) {topic})"
  which: "([<when>];[{folder}];[<who>];[<about>])"
  narrowed: "(<when>|{folder}|<who>|<who>|<about>) <which>"
  before: "[<this>|{every}] [{owner:sender}|<who> [tullut]] [{date}] [{position}] [{status}]"
  message: "(<this> [<mail>]|<this>|<mail> (<who>|<about>)|ne {every}|<before> (<mail>|<mail>|<mails>) <which>|[<this>] {position}|[<mail>] numero {number:position}|<this> <narrowed>)"
  person: "({target:recipient}|{target:recipient}|osoitteeseen {address}|{address})"
  saying: "(että|et|sanoen [että]|ja (sano|kerro) [että]) {text:body}"
  show: "(listaa|luettele|näytä|näyttää|tarkista|tarkistaa|tarkistaisitko|katso|kato|tsekkaa|kerro)"
  look: "(etsi|etsiä|hae|hakea|löydä|löytyykö)"
  got: "((onko|onks) [minulla|mulla] [tullut|tullu]|tuliko|tuliks|olenko saanut|sainko|oliko)"
  read: "(lue|lue|lukea|luetko|lukisitko|luepa|avaa|avata|kuuntele|kuunnella|kuulla)"
  "yes": "(kyllä|kyllä|joo|juu|jep|kyl|jees)"
  agree: "(anna mennä|antaa mennä|tee se|tee niin|totta kai|tottakai|tietysti|toki|ehdottomasti|[se on] oikein|sopii|se käy|käy|[niin] juuri|just [niin|se]|niin|aivan|vahvistan)"
  "no": "(ei|ei|en|ehei|eikä|ei ei|ei todellakaan)"
  end: "(viestin loppu|viesti loppu[u|i]|viesti päättyy|lopeta sanelu|sanelun loppu|sanelu loppu[u])"

# When no sentence matches, these phrases are looked for, in this order, to fill the slots.
spot:
  - "(sanoen [että]|että) {text:body}"
  - "{date:since} (lähtien|alkaen|jälkeen)"
  - "{date}"
  - "{flag}"
  - "numero {number:position}"
  - "{address}"
  - "{source:sender}"
  - "{target:recipient}"
  - "{folder}"
  - "(aiheesta|koskien|koskee|otsikolla) {topic}"
  - "{position}"
  - "{status}"
  - "{count}"
  - "{every}"

intents:
  end_dictation:
    data:
      - requires_context: *dictating
        sentences:
          - "(<end>|siinä [oli] kaikki|siinä se|[se on] valmis|loppu|lähetä [se|viesti])"
          - "{text:body} <end>"
  correct:
    data:
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: review}
        sentences: ["(lue (se|viesti|luonnos) (takaisin|vielä kerran)|lue luonnos|lue mitä (kirjoitin|sanoin|sanelin)|mitä siinä lukee tähän asti)"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: last}
        sentences: ["(pyyhi (se|tuo|toi)|(pyyhi|poista) viimeinen osa)"]
      - requires_context: {state: [dictating, reviewing]}
        slots: {part: body}
        sentences: ["[ei] ((aloita|aloitetaan|otetaan) alusta|alusta|(sanelen|sanele|sanella) [se|sen] (uudestaan|uudelleen))"]
      - requires_context: *reviewing
        sentences:
          - "[<no>] ((vaihda|laita) (aiheeksi|otsikoksi)|(aihe|otsikko) on) {text:subject}"
          - "[<no>] (lähetä [se]|lähetäkin [se]|se menee) <person>"
          - "[<no>] ((vaihda|muuta|korjaa|muokkaa) [{part}|se|sitä]|{part} on väär(in|ä)|väärä {part})"
          - "[<no>] (vaihda|muuta|korvaa|korjaa) [sana|sanan] {text:old} (tilalle|sanalla|sanaksi|muotoon) {text:new}"
          - "[<no>] lisää [loppuun] [että] {text:body}"
  accept:
    data:
      - requires_context: *free
        sentences: ["(<yes> [<yes>] [<agree>]|<agree> [<yes>])"]
      - requires_context: *asked
        sentences:
          - "<yes> [<agree>] [ja] {action} [<this>|ne] [<mail>] [pois]"
          - "[<yes>] (okei|ok|selvä|hyvä [on]|mhm)"
  reject:
    data:
      - requires_context: *free
        sentences:
          - "<no> [<no>] [kiitos|sitä|se|tätä|vielä|nyt|halua|tarvitse|tarvi|ole|käy|sittenkään|kumpikaan]"
          - "[<no>] (älä|ei saa|ethän|en halua) [sittenkään] [(poista[a]|lähetä|lähettää|välitä|tee|merkitse) [sitä|tätä|mitään|viestiä] [vielä]]"
          - "(väärin|väärä|pidä se|anna [sen] olla|säilytä se)"
          - "<yes> (eiku|eikun|ei|odota|oota|hetkinen) [<no>|älä]"
  cancel:
    data:
      - requires_context: *free
        sentences:
          - "[<no>] (peruuta|peru|keskeytä|lopeta|seis|stop|unohda|hylkää) [se|tämä|koko juttu|lukeminen|viesti|luonnos]"
          - "(antaa olla|odota|oota|hetki[nen]|riittää|[ole] hiljaa|muutin mieleni|ei mitään)"
      - requires_context: *dictating
        sentences: ["((peruuta|peru|keskeytä|hylkää) [se|viesti|luonnos]|unohda (se|koko juttu)|antaa olla)"]
  backchannel:
    data:
      - requires_context: *listening
        sentences: ["(mhm|mm|aha[a]|ai|ai jaa|aijaa|okei|ok|selvä|vai niin|niinpä|hyvä|kiva|jaa|just|ymmärrän)"]
  wait:
    data:
      - requires_context: *free
        sentences: ["(pieni hetki|odota (hetki|vähän|sekunti)|oota (hetki|vähän)|hetki vain|sekunti)"]
  unclear:
    data:
      - requires_context: *free
        sentences: ["(öö|ää|hmm|tuota|tota [noin]|no|siis|ja|niinku|ehkä|en tiedä|en tiiä|en ole varma)"]
  greeting:
    data:
      - requires_context: *free
        sentences: ["(hei|moi|terve|moro|[hyvää] (huomenta|päivää|iltaa))"]
  goodbye:
    data:
      - requires_context: *free
        sentences: ["(näkemiin|kuulemiin|hei hei|heippa|moi moi|moikka|nähdään|hyvää yötä|lopetetaan|sulje [ohjelma]|ei muuta|siinä [oli] kaikki)"]
  thanks:
    data:
      - requires_context: *free
        sentences: ["[hienoa|paljon] (kiitos|kiitti|kiitoksia) [paljon|avusta]"]
  help:
    data:
      - requires_context: *free
        sentences: ["([tarvitsen] apua|auta [minua|mua]|ohje[et]|mitä (voin|voi|pitää) (sanoa|tehdä)|mitä osaat [tehdä]|miten (tämä|tää) toimii|mitkä ovat (komennot|vaihtoehdot))"]
  repeat:
    data:
      - requires_context: *free
        sentences: ["[anteeksi] (toista[tko|a] [se|äskeinen]|[sano] [se] (uudestaan|uudelleen)|mitä [sanoit]|häh|täh|anteeksi|en kuullut|en saanut selvää|kerran)"]
  continue:
    data:
      - requires_context: *free
        sentences: ["(jatka[a] [lukemista]|jatketaan|[lue|kerro|näytä] (lisää|loput)|lue eteenpäin|mitä muuta)"]
  next:
    data:
      - requires_context: *free
        sentences:
          - "[<read>|siirry|mene|hyppää|näytä|entä] (seuraava[n|an]) [<mail>|<to_mail>]"
          - "(ohita [<this>] [<mail>]|hyppää yli|eteenpäin)"
  previous:
    data:
      - requires_context: *free
        sentences:
          - "[<read>|siirry|mene|palaa|takaisin|näytä] edelli(nen|sen|seen) [<mail>|<to_mail>]"
          - "[mene|palaa] (takaisin|taaksepäin|takas)"
  undo:
    data:
      - requires_context: *free
        sentences: ["[hups|<no>] (kumoa [se|poisto]|(peru|peruuta) poisto)"]
      - requires_context: *dictating
        sentences: ["[hups|<no>] (kumoa [se|muutos|äskeinen]|peru (muutos|äskeinen))"]
  restore:
    data:
      - requires_context: *free
        sentences: ["[hups|<no>] (palauta [<message>] [takaisin]|(tuo|ota|hae|siirrä) <message> takaisin)"]
  unsupported:
    data:
      - requires_context: *free
        sentences: ["((peru|lopeta) tilaus|estä lähettäjä|tiivistä [<this>]|tyhjennä roskakori)"]
  spell:
    data:
      - requires_context: *free
        sentences: ["(tavaan|tavata|tavaa|kirjain kerrallaan) [sen|se|osoitteen|osoite]"]
  save:
    data:
      - requires_context: *free
        sentences: ["[<no>] (tallenna|tallentaa) [<this>] [<mail>|luonnos] [luonnokseksi|luonnoksiin|luonnoksena]"]
      - requires_context: *dictating
        sentences: ["tallenna [<this>] [<mail>] (luonnokseksi|luonnoksiin|luonnoksena)"]
  send:
    data:
      - requires_context: *free
        sentences: ["((lähetä|lähettää|lähetetään) [<this> [<mail>]|luonnos|luonnokseni]|(palaa|takaisin) luonnokseen)"]
  mark:
    data:
      - requires_context: *free
        sentences:
          - "(merkitse|merkitä|merkkaa|merkata|laita|jätä|pidä) [<message>] {flag}"
          - "(merkitse|merkkaa) [<this>]"
      - requires_context: *free
        slots: {flag: flagged}
        sentences: ["(liputa|tähditä) [<message>]"]
  delete:
    data:
      - requires_context: *free
        sentences:
          - "(poista|poista|poistaa|poistatko|poistetaan|tuhoa|tuhota|hävitä|deletoi) [<message>|{every} <which>]"
          - "(siirrä|heitä|laita|pistä) <message> (roskakoriin|roskiin|roskikseen|pois|menemään)"
  file:
    data:
      - requires_context: *free
        sentences: ["(arkistoi [<message>]|(siirrä|laita) <message> (arkistoon|kansioon {name:destination}))"]
  details:
    data:
      - requires_context: *free
        sentences:
          - "[kerro|näytä|anna] [sen|viestin|tämän viestin] (tiedot|lisätiedot|lisätietoja|yksityiskohdat|tarkemmat tiedot)"
          - "((keneltä|milloin|koska|mihin aikaan|kenelle) <message> (on|oli|tuli|saapui|lähetettiin)|kuka [<this>] (lähetti|kirjoitti) [<this>] [<mail>])"
          - "(mikä (on|oli) [sen|viestin] (aihe|otsikko)|onko [siinä|viestissä] (liitteitä|liitettä))"
  contact:
    data:
      - requires_context: *free
        sentences: ["(mikä on|kerro|anna|etsi) {owner:sender} (osoite|sähköpostiosoite|meiliosoite)"]
  forward:
    data:
      - requires_context: *free
        sentences:
          - "(välitä|välittää|edelleenlähetä|forwardoi|jaa) [<message>] [eteenpäin] [<person>] [<saying>]"
          - "(lähetä|lähettää|laita|pistä) (<this> [<mail>] [eteenpäin|edelleen]|[<message>] (eteenpäin|edelleen)) <person> [<saying>]"
  reply:
    data:
      - requires_context: *free
        sentences:
          - "(vastaa|vastata|vastaan|vastataan|(kirjoita|lähetä|sanele) vastaus) [(siihen|tähän|tuohon|tohon|hänelle|sille) [<to_mail>]|<before> <to_mail> <which>|{position}|{target:sender}] [<saying>]"
  compose:
    data:
      - requires_context: *free
        sentences:
          - "(lähetä|lähettää|kirjoita|kirjoittaa|luo|tee|aloita|laita|luonnostele) ([<person>] [uusi|uuden] (<mail>|<mails>)|[uusi|uuden] (<mail>|<mails>) <person>) [<about>] [<saying>]"
          - "(kirjoita|kirjoittaa|meilaa|mailaa|[uusi] <noun>) <person> [<about>] [<saying>]"
          - "(kerro|sano|ilmoita) <person> (että|et) {text:body}"
  list:
    data:
      - requires_context: *free
        sentences:
          - "[<show>|<got>|mitkä ovat] [minun|mun|{every}|yhtään] [viimeisimmät|uusimmat] [{status}] (<mails>|<mail>) [{folder}]"
          - "{count} [{status}] <mails> [minulla|mulla] [on] [tullut] [{folder}]"
          - "(<got> [mitään|jotain|yhtään] {status}|[<show>|avaa|päivitä|mitä on] [minun|mun] {folder}|listaa [ne|kaikki]|kuka on kirjoittanut)"
  search:
    data:
      - requires_context: *free
        sentences:
          - "(<show>|<look>|<got>) [{every}|yhtään] [{status}] [<mails>|<mail>|mitään|jotain] <narrowed>"
          - "(<show>|<look>|onko|onks) (<narrowed>|{owner:sender}) [tullut|tulleet] [yhtään] [{status}] (<mails>|<mail>|mitään|jotain)"
          - "{count} [{status}] <mails> [minulla on|on tullut|tuli|on|sain] <narrowed> [tuli|on tullut|on]"
          - "{count} [{status}] <mails> (<who>|<about>) (tuli|on tullut|on)"  # hassil misses these in the rule above
          - "((onko|onks) {name:sender} (lähettänyt|kirjoittanut|vastannut)|(lähettikö|kirjoittiko|vastasiko) {name:sender}) [yhtään|mitään] [<mails>] <which>"
          - "([{status}] <mails>|mitä tuli) <narrowed>"
  read:
    data:
      - requires_context: *free
        sentences:
          - "<read> [<message>] [ääneen|uudestaan|uudelleen|alusta]"
          - "(mitä {name:sender} (kirjoitti|kirjoittaa|sanoo|sanoi)|mitä (siinä|viestissä|{owner:sender} viestissä) (lukee|sanotaan))"
  inform:
    data:
      - requires_context: *free
        sentences:
          - "[ja|entä|entäs|tarkoitan|tarkoitin|ota] ([<this>] {position} [<mail>]|numero {number:position}|[<this>] [<mail>] <narrowed>)"
      - requires_context: *choosing
        sentences: ["({number:position}|{flag}|[se menee] <person>|[se on|tarkoitan] {name:recipient})"]
      - requires_context: *spelling
        sentences: ["{letters}"]
