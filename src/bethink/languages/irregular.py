"""The commonest words whose stem changes, which no stemmer can know."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple


class _Irregular(NamedTuple):
    """All is without case or accents."""

    words: str  # each as `dictionary form=stem,stem`
    endings: str  # a pattern for what may follow a stem
    prefixes: str = ""  # a pattern for what may stand before it, and stays
    infixes: str = ""  # and for what may stand between the two


GERMAN_PREFIXES = "ab|an|auf|aus|bei|ein|mit|nach|vor|zu|um|weg|zuruck|fest|teil|statt|her|hin"

_IRREGULAR = {
    "de": _Irregular(
        """beginnen=begann,begonn bieten=bot bitten=bat bleiben=blieb brechen=brich,broch brennen=brann bringen=bracht
        denken=dacht empfehlen=empfiehl,empfahl,empfohl essen=iss,gess fallen=fiel fangen=fing finden=fand,fund
        fahren=fuhr fliegen=flog geben=gib,gab gehen=ging,gang gewinnen=gewann,gewonn giessen=goss greifen=griff
        halten=hielt helfen=hilf,half,holf kommen=kam laden=lud lassen=liess laufen=lief leihen=lieh
        lesen=lies liegen=lag nehmen=nimm,nahm,nomm rufen=rief scheiden=schied schieben=schob schlafen=schlief
        schlagen=schlug schliessen=schloss schneiden=schnitt schreiben=schrieb schwimmen=schwamm,schwomm
        sehen=sieh,sah singen=sang,sung sitzen=sass,sess sprechen=sprich,sprach,sproch springen=sprang,sprung
        stehen=stand steigen=stieg sterben=stirb,starb,storb tragen=trug treffen=triff,traf,troff
        trinken=trank,trunk vergessen=vergiss,vergass verlieren=verlor waschen=wusch weisen=wies werfen=wirf,warf,worf
        wissen=wuss ziehen=zog gut=besser,beste hoch=hoh,hoher,hochst""",
        "(?:e?t|st|te[mnrs]?|e[mnrs]?|ene[mnrs]?|[mnrs])?",
        f"{GERMAN_PREFIXES}|be|ent|er|ver|uber|unter",
        "ge",
    ),
    "es": _Irregular(
        """abrir=abiert almorzar=almuerz cerrar=cierr comenzar=comienz conducir=conduzc,conduj conocer=conozc
        contar=cuent costar=cuest decir=dic,dig,dij,dich despertar=despiert devolver=devuelv,devuelt
        dormir=duerm,durm elegir=elij,elig empezar=empiez encender=enciend encontrar=encuentr entender=entiend
        escribir=escrit hacer=hag,hic,hiz,hech jugar=jueg,juegu leer=ley llover=lluev morir=muer,mur,muert
        mostrar=muestr mover=muev pedir=pid pensar=piens perder=pierd poder=pued,pud,podr poner=pong,pus,pondr,puest
        preferir=prefier,prefir probar=prueb querer=quier,quis recordar=recuerd repetir=repit
        salir=salg,saldr seguir=sig,sigu sentir=sient,sint servir=sirv tener=teng,tien,tuv,tendr traer=traig,traj
        venir=veng,vien,vendr volar=vuel volver=vuelv,vuelt""",
        "[aeo]s?|[ae]n|io|iste|[aei]mos|i?eron|i?endo|ia[ns]?",
    ),
    "fr": _Irregular(
        """aller=vais,vont,ira beau=bel,bell blanc=blanch boire=buv,boiv,bu connaitre=connai,connaiss,connu
        courir=couru croire=croy,cru devoir=dois,doit,doiv,devr dire=dis,dit dormir=dors,dort
        doux=douc faire=fais,fait,fera,font faux=fauss fou=foll frais=fraich lire=lis,lu long=longu
        mettre=met,mett,mis mourir=meur,mort
        neuf=neuv nouveau=nouvel,nouvell offrir=offert œil=yeux ouvrir=ouvert peindre=peign,peint
        pouvoir=peut,peux,peuv,pouv,pourr prendre=prend,pren,prenn,pris recevoir=recoi,recoiv,recev,recu
        savoir=sai,sav sec=sech suivre=suit,suiv tenir=tien,tienn,tenu,tiendr venir=vien,vienn,venu,viendr
        vieux=vieil,vieill vivre=viv,vecu voir=vois,voit,voy,vu,verra vouloir=veux,veut,veul,voul,voulu,voudr""",
        "(?:[st]|es?|i?ons|i?ez|ent|ont|a|ai[st]?|aient)?",
        "ap|com|de|ob|per|pro|re",
    ),
    "ru": _Irregular(
        """брать=бер видеть=виж взять=возьм водить=вож время=времен день=дн деньги=денег дерево=деревь дочь=дочер
        друг=друз,друзь ездить=езж ехать=еду,едет,едем,едут ждать=жд жить=жив звать=зов идти=ид,шел,шл имя=имен
        искать=ищ мать=матер мочь=мог,мож носить=нош писать=пиш письмо=писем пить=пь платить=плач просить=прош
        ребенок=дет,деть сказать=скаж сон=сн сын=сыновь ходить=хож хотеть=хоч цветок=цвет человек=люд,людь""",
        "(?:[аеиоуыюя]|[аеиоя]м|[ая]?ми|[ая]х|еи|ов|[еи]шь|[еиую]те?)?",
        "вы|за|на|о|пере|по|под|при|про|у",
    ),
    "tr": _Irregular(
        """agiz=agz akil=akl burun=burn fikir=fikr isim=ism izin=izn kayit=kayd ogul=ogl omur=omr resim=resm
        sehir=sehr vakit=vakt""",
        "[aeiu].{0,8}",
    ),
}


def dictionary_forms(plain: str, code: str) -> set[str]:
    """What the word may be a form of. It is given without case or accents."""
    if code not in _IRREGULAR:
        return set()
    pattern, forms = _compiled(code)
    return {found["prefix"] + forms[found["stem"]]} if (found := pattern.fullmatch(plain)) else set()


@cache
def _compiled(code: str) -> tuple[re.Pattern[str], dict[str, str]]:
    words, endings, prefixes, infixes = _IRREGULAR[code]
    listed = (word.split("=") for word in words.split())
    forms = {stem: form for form, stems in listed for stem in stems.split(",")}
    return re.compile(f"(?P<prefix>|{prefixes})(?:|{infixes})(?P<stem>{'|'.join(forms)})(?:{endings})"), forms
